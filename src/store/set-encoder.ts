import type { Verdict } from "@haia-trace/core";
import { type Block, ByteSink } from "./byte-sink.js";
import { type Escape, receiptJson } from "./receipt-json.js";
import type { Summary } from "./summary.js";

/** The next bytes of a set's receipts or index, or the next of its keys, which only the writer can place. Ids are escaped. */
export type SetPiece =
  | { file: "receipts" | "index"; block: Block }
  | { file: "keys"; operations: string[]; receiptBytes: number[]; rowBytes: number[] };

export interface EventTexts {
  size: number;
  jsonAt(index: number): string;
}

const LONGEST_TEXT = 32 * 1024;

/** Encodes a stretch of a receipt set, on any thread. docs/store.md describes the files. */
export class SetEncoder {
  readonly #emit: (piece: SetPiece) => void;
  readonly #receipts = new ByteSink((block) => this.#emit({ file: "receipts", block }));
  readonly #index = new ByteSink((block) => this.#emit({ file: "index", block }));
  readonly #keys = { operations: [] as string[], receiptBytes: [] as number[], rowBytes: [] as number[] };

  constructor(emit: (piece: SetPiece) => void) {
    this.#emit = emit;
  }

  /** `ordinal` is the operation's place in the run. The events' JSON is copied in as it is. */
  add(ordinal: number, verdict: Verdict, summary: Summary, events: EventTexts, escaped: Escape): void {
    const [receiptStart, rowStart] = [this.#receipts.bytes, this.#index.bytes];
    const encoded = receiptJson(verdict, summary, escaped);
    let text = encoded.opening;
    let crc = 0;
    for (let index = 0; index < events.size; index++) {
      if (text.length > LONGEST_TEXT) {
        crc = this.#receipts.writeChecked(text, crc);
        text = "";
      }
      text += index > 0 ? `,${events.jsonAt(index)}` : events.jsonAt(index);
    }
    crc = this.#receipts.writeChecked(`${text}]}\n`, crc);

    const bytes = this.#receipts.bytes - receiptStart;
    this.#index.writeColumn(ordinal, "\t");
    this.#index.writeColumn(bytes, "\t");
    this.#index.writeColumn(crc, "\t");
    this.#index.write(`${summary.completeness}\t${summary.money?.state ?? ""}\t${encoded.summary}\n`);
    this.#keys.operations.push(escaped(summary.operation));
    this.#keys.receiptBytes.push(bytes);
    this.#keys.rowBytes.push(this.#index.bytes - rowStart);
  }

  finish(): void {
    this.#receipts.flush();
    this.#index.flush();
    if (this.#keys.operations.length > 0) this.#emit({ file: "keys", ...this.#keys });
  }
}
