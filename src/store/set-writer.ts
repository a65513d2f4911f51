import { renameSync } from "node:fs";
import { join } from "node:path";
import type { Verdict } from "@haia-trace/core";
import { BufferedFile } from "./buffered-file.js";
import type { ReceiptSet } from "./manifest.js";
import { shortDigest, storeName } from "./names.js";
import type { Summary } from "./summary.js";

export type SetIdentity = Pick<ReceiptSet, "name" | "template" | "named">;

const LONGEST_PIECE = 32 * 1024;

/** Writes the three files of a receipt set. docs/store.md describes them. */
export class SetWriter {
  readonly #folder: string;
  readonly #draftName: string;
  readonly #identity: SetIdentity;
  readonly #receipts: BufferedFile;
  readonly #index: BufferedFile;
  readonly #keys: BufferedFile;
  #count = 0;

  constructor(folder: string, identity: SetIdentity) {
    this.#folder = folder;
    this.#identity = identity;
    this.#draftName = shortDigest(identity);
    this.#receipts = new BufferedFile(join(folder, `${this.#draftName}.ndjson`));
    this.#index = new BufferedFile(join(folder, `${this.#draftName}.index`));
    this.#keys = new BufferedFile(join(folder, `${this.#draftName}.keys`));
  }

  /** `ordinal` is the operation's place in the run. The events' JSON is copied in as it is. */
  add(ordinal: number, verdict: Verdict, summary: Summary, events: Iterable<{ json: string }>): void {
    const offset = this.#receipts.bytes;
    let piece = `${JSON.stringify(verdict).slice(0, -1)},"events":[`;
    let separator = "";
    for (const { json } of events) {
      if (piece.length > LONGEST_PIECE) {
        this.#receipts.write(piece);
        piece = "";
      }
      piece += separator + json;
      separator = ",";
    }
    this.#receipts.write(`${piece}]}\n`);

    const place = `${ordinal}\t${offset}\t${this.#receipts.bytes - offset}\t${this.#receipts.takeChecksum()}`;
    const rowOffset = this.#index.bytes;
    this.#index.write(`${place}\t${summary.completeness}\t${summary.money?.state ?? ""}\t${JSON.stringify(summary)}\n`);
    this.#keys.write(`${JSON.stringify(summary.operation)}\t${rowOffset}\t${this.#index.bytes - rowOffset}\n`);
    this.#count++;
  }

  /** Names the files for their content, so that a rebuild never overwrites what a reader may have in hand. */
  finish(): ReceiptSet {
    const [indexCrc, keysCrc] = [this.#index.takeChecksum(), this.#keys.takeChecksum()];
    const content = shortDigest(this.#identity, this.#receipts.bytes, indexCrc, keysCrc);
    const publish = (file: BufferedFile, extension: string): { name: string; bytes: number } => {
      const name = `${storeName(this.#identity.name)}.${content}.${extension}`;
      file.finish();
      renameSync(join(this.#folder, `${this.#draftName}.${extension}`), join(this.#folder, name));
      return { name, bytes: file.bytes };
    };
    return {
      ...this.#identity,
      count: this.#count,
      receipts: publish(this.#receipts, "ndjson"),
      index: { ...publish(this.#index, "index"), crc: indexCrc },
      keys: { ...publish(this.#keys, "keys"), crc: keysCrc },
    };
  }

  close(): void {
    for (const file of [this.#receipts, this.#index, this.#keys]) file.close();
  }
}
