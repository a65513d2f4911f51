import { crc32 } from "node:zlib";
import type { Completeness, MoneyState, Receipt } from "@haia-trace/core";
import { parseExactJson } from "@haia-trace/core/internal";
import { CommandError, safeText } from "@haia-trace/kit";
import { FileWindow } from "./file-window.js";
import type { ReceiptSet } from "./manifest.js";
import type { Summary } from "./summary.js";

const NEWLINE = 0x0a;
const ROW_HEAD = /(\d+)\t(\d+)\t(\d+)\t(full|partial)\t(\w*)\t/y;
/** Parsed, a receipt takes several times its size in memory. */
const LARGEST_PARSED_RECEIPT = 64 * 1024 * 1024;

/** One stored receipt, as its index row gives it. */
export interface Entry {
  reader: SetReader;
  ordinal: number;
  offset: number;
  bytes: number;
  crc: number;
  completeness: Completeness;
  moneyState: MoneyState | "";
  /** Left as text, because most readers only filter and copy it. */
  summaryJson: string;
}

export interface KeyMatch {
  operation: string;
  entry: Entry;
}

export function summaryOf(entry: Entry): Summary {
  return JSON.parse(entry.summaryJson);
}

/** Holds a set's files open, so that a rebuild cannot take them away mid-read. Damage throws `StoreDamage`. */
export class SetReader {
  readonly set: ReceiptSet;
  readonly #files: FileWindow[] = [];
  readonly #receipts: FileWindow;
  readonly #index: FileWindow;
  readonly #keys: FileWindow;

  constructor(folder: string, set: ReceiptSet) {
    this.set = set;
    try {
      for (const file of [set.receipts, set.index, set.keys]) this.#files.push(new FileWindow(folder, file));
    } catch (error) {
      this.close();
      throw error;
    }
    [this.#receipts, this.#index, this.#keys] = this.#files as [FileWindow, FileWindow, FileWindow];
  }

  /** The NDJSON file of receipts. */
  get path(): string {
    return this.#receipts.path;
  }

  /** Call this before trusting summaries. A receipt itself is checked whenever it is read. */
  verifyIndex(): void {
    this.#index.verify(this.set.index.crc);
  }

  *entries(): Generator<Entry, void> {
    let offset = 0;
    for (const block of this.#index.lineBlocks()) {
      for (let start = 0, end = 0; start < block.length; start = end + 1) {
        end = block.indexOf(NEWLINE, start);
        const entry = this.#entryOf(block.toString("utf8", start, end), offset);
        offset += entry.bytes;
        yield entry;
      }
    }
  }

  /** The operation with exactly this id, if there is one, and the first few whose ids start with it. */
  search(prefix: string, most: number): KeyMatch[] {
    const needle = Buffer.from(JSON.stringify(prefix).slice(0, -1));
    const rows: string[] = [];
    let crc = 0;
    for (const block of this.#keys.lineBlocks()) {
      crc = crc32(block, crc);
      for (let at = block.indexOf(needle); at >= 0; at = block.indexOf(needle, at + 1)) {
        const isExact = block[at + needle.length] === '"'.charCodeAt(0);
        if ((at > 0 && block[at - 1] !== NEWLINE) || (rows.length >= most && !isExact)) continue;
        rows.push(block.toString("utf8", at, block.indexOf(NEWLINE, at)));
      }
    }
    if (crc !== this.set.keys.crc) throw this.#keys.altered();
    return rows.map((row) => {
      const [id = "", offset, rowOffset, rowBytes] = row.split("\t");
      const entry = this.#entryOf(this.#index.read(Number(rowOffset), Number(rowBytes) - 1).toString(), Number(offset));
      return { operation: JSON.parse(id), entry };
    });
  }

  /** The receipt's JSON, in pieces that are each good until the next. It is checked before the first is given. */
  json({ crc, offset, bytes }: Entry): Iterable<Buffer> {
    if (bytes < 2) throw this.#index.altered();
    this.#receipts.verify(crc, offset, bytes);
    return this.#receipts.pieces(offset, bytes - 1);
  }

  text(entry: Entry): string {
    if (entry.bytes > LARGEST_PARSED_RECEIPT) {
      throw new CommandError(`the receipt for ${safeText(summaryOf(entry).operation)} is over the limit of 64 MiB`, {
        suggestion: "`haia-trace receipt show --json` streams a receipt of any size.",
      });
    }
    this.json(entry);
    return this.#receipts.read(entry.offset, entry.bytes - 1).toString();
  }

  receipt(entry: Entry): Receipt {
    return parseExactJson(this.text(entry)) as Receipt;
  }

  close(): void {
    for (const file of this.#files) file.close();
  }

  #entryOf(row: string, offset: number): Entry {
    ROW_HEAD.lastIndex = 0;
    const head = ROW_HEAD.exec(row);
    if (!head) throw this.#index.altered();
    return {
      reader: this,
      ordinal: Number(head[1]),
      offset,
      bytes: Number(head[2]),
      crc: Number(head[3]),
      completeness: head[4] as Completeness,
      moneyState: head[5] as MoneyState | "",
      summaryJson: row.slice(head[0].length),
    };
  }
}

/** The entries of several sets, in the order of their operations, and then of the sets. */
export function* mergeEntries(readers: readonly SetReader[]): Generator<Entry, void> {
  const streams = readers.map((reader) => reader.entries());
  const heads = streams.map((stream) => stream.next().value);
  for (;;) {
    let first: Entry | undefined;
    for (const head of heads) if (head && (!first || head.ordinal < first.ordinal)) first = head;
    if (!first) return;
    const position = heads.indexOf(first);
    yield first;
    heads[position] = streams[position]?.next().value;
  }
}
