import type { Verdict } from "@haia-trace/core";
import { type Block, ByteSink } from "./byte-sink.js";
import type { Summary } from "./summary.js";

/** The next bytes of a set's receipts or index, or the next of its keys, which only the writer can place. */
export type SetPiece =
  | { file: "receipts" | "index"; block: Block }
  | { file: "keys"; operations: string[]; receiptBytes: number[]; rowBytes: number[] };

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
  add(ordinal: number, verdict: Verdict, summary: Summary, events: Iterable<{ json: string }>): void {
    const [receiptStart, rowStart] = [this.#receipts.bytes, this.#index.bytes];
    const verdictJson = JSON.stringify(verdict);
    let text = `${verdictJson.slice(0, -1)},"events":[`;
    let separator = "";
    for (const { json } of events) {
      if (text.length > LONGEST_TEXT) {
        this.#receipts.write(text);
        text = "";
      }
      text += separator + json;
      separator = ",";
    }
    this.#receipts.write(`${text}]}\n`);

    const bytes = this.#receipts.bytes - receiptStart;
    const head = `${ordinal}\t${bytes}\t${this.#receipts.takeChecksum()}`;
    this.#index.write(
      `${head}\t${summary.completeness}\t${summary.money?.state ?? ""}\t${summaryJson(summary, verdictJson)}\n`,
    );
    this.#keys.operations.push(summary.operation);
    this.#keys.receiptBytes.push(bytes);
    this.#keys.rowBytes.push(this.#index.bytes - rowStart);
  }

  finish(): void {
    this.#receipts.flush();
    this.#index.flush();
    if (this.#keys.operations.length > 0) this.#emit({ file: "keys", ...this.#keys });
  }
}

/** The money is most of a summary, and ends the verdict, so its JSON is cut from there rather than made again. */
function summaryJson(summary: Summary, verdictJson: string): string {
  if (!summary.money) return JSON.stringify(summary);
  const money = verdictJson.slice(verdictJson.lastIndexOf(',"money":{'), verdictJson.lastIndexOf(',"events":['));
  return `${JSON.stringify({ ...summary, money: undefined }).slice(0, -1)}${money}}}`;
}
