import { closeSync, openSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { type Block, ByteSink, recycle } from "./byte-sink.js";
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
  readonly #keys = new ByteSink((block) => this.#append("keys", block));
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
    for (const [at, operation] of piece.operations.entries()) {
      const rowBytes = piece.rowBytes[at] as number;
      this.#keys.write(`"${operation}"\t`);
      this.#keys.writeColumn(this.#receiptOffset, "\t");
      this.#keys.writeColumn(this.#rowOffset, "\t");
      this.#keys.writeColumn(rowBytes, "\n");
      this.#receiptOffset += piece.receiptBytes[at] as number;
      this.#rowOffset += rowBytes;
    }
    this.#count += piece.operations.length;
  }

  /** Names the files for their content, so that a rebuild never overwrites what a reader may have in hand. */
  finish(): ReceiptSet {
    this.#keys.flush();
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

  #append(kind: FileKind, bytes: Block): void {
    const draft = this.#draft(kind);
    writeFileSync(draft.descriptor, bytes);
    draft.bytes += bytes.length;
    // Each receipt has a checksum of its own, in the index.
    if (kind !== "receipts") draft.crc = crc32(bytes, draft.crc);
    recycle(bytes.buffer);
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
