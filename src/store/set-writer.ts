import { closeSync, openSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { CheckedFile, ReceiptSet } from "./manifest.js";
import { shortDigest, storeName } from "./names.js";
import type { SetPiece } from "./set-encoder.js";

export type SetIdentity = Pick<ReceiptSet, "name" | "template" | "named">;

const EXTENSIONS = { receipts: "ndjson", index: "index", keys: "keys" } as const;
type FileKind = keyof typeof EXTENSIONS;

/** Writes the three files of a receipt set, from pieces that arrive in order. */
export class SetWriter {
  readonly #folder: string;
  readonly #identity: SetIdentity;
  readonly #drafts = new Map<FileKind, CheckedFile & { descriptor: number }>();
  #count = 0;
  #receiptOffset = 0;
  #rowOffset = 0;

  constructor(folder: string, identity: SetIdentity) {
    this.#folder = folder;
    this.#identity = identity;
  }

  write(piece: SetPiece): void {
    if (piece.file !== "keys") {
      this.#append(piece.file, piece.block);
      return;
    }
    let text = "";
    for (const [at, operation] of piece.operations.entries()) {
      text += `${JSON.stringify(operation)}\t${this.#receiptOffset}\t${this.#rowOffset}\t${piece.rowBytes[at]}\n`;
      this.#receiptOffset += piece.receiptBytes[at] as number;
      this.#rowOffset += piece.rowBytes[at] as number;
    }
    this.#count += piece.operations.length;
    this.#append("keys", Buffer.from(text));
  }

  /** Names the files for their content, so that a rebuild never overwrites what a reader may have in hand. */
  finish(): ReceiptSet {
    const content = shortDigest(this.#identity, this.#draft("index").crc, this.#draft("keys").crc, this.#receiptOffset);
    const publish = (kind: FileKind): CheckedFile => {
      const { name: draftName, bytes, crc } = this.#draft(kind);
      const name = `${storeName(this.#identity.name)}.${content}.${EXTENSIONS[kind]}`;
      renameSync(join(this.#folder, draftName), join(this.#folder, name));
      return { name, bytes, crc };
    };
    const { name, bytes } = publish("receipts");
    return {
      ...this.#identity,
      count: this.#count,
      receipts: { name, bytes },
      index: publish("index"),
      keys: publish("keys"),
    };
  }

  close(): void {
    for (const { descriptor } of this.#drafts.values()) closeSync(descriptor);
    this.#drafts.clear();
  }

  #append(kind: FileKind, bytes: Uint8Array): void {
    const draft = this.#draft(kind);
    writeFileSync(draft.descriptor, bytes);
    draft.bytes += bytes.length;
    // Each receipt has a checksum of its own, in the index.
    if (kind !== "receipts") draft.crc = crc32(bytes, draft.crc);
  }

  #draft(kind: FileKind): CheckedFile & { descriptor: number } {
    let draft = this.#drafts.get(kind);
    if (!draft) {
      const name = `${crypto.randomUUID()}.draft`;
      draft = { name, bytes: 0, crc: 0, descriptor: openSync(join(this.#folder, name), "wx", 0o600) };
      this.#drafts.set(kind, draft);
    }
    return draft;
  }
}
