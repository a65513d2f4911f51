import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from "node:zlib";
import { decodeEventLine, type TraceEvent } from "@haia-trace/core";
import { compareText, isRecord } from "@haia-trace/core/adapter";
import { bookDamaged } from "../errors.js";
import { groupBy, hashText, pagesOf } from "../keys.js";
import type { Sql } from "../sql/database.js";

/** Small enough to unpack for one event, and large enough to compress well. */
export const BLOCK_BYTES: number = 96 * 1024;
/** An event's place is its block's id times this, plus its position in the block. */
export const PLACES_A_BLOCK = 2048;
const BLOCKS_A_QUERY = 64;
const NEWLINE = 0x0a;

/** Events, one a line, compressed together. */
export interface Block {
  events: Uint8Array;
  crc: number;
  /** For each event, 32 bits of its id's hash, and its line in the file that it came from. */
  idHashes: Int32Array;
  lines: Int32Array;
  /** How many of the events are in no operation. */
  unassigned: number;
}

export function pack(texts: readonly string[]): Pick<Block, "events" | "crc"> {
  const events = brotliCompressSync(texts.join("\n"), {
    params: { [constants.BROTLI_PARAM_QUALITY]: 1 },
    chunkSize: BLOCK_BYTES / 2,
  });
  return { events: new Uint8Array(events), crc: crc32(events) };
}

export function blockOf(place: number): number {
  return Math.floor(place / PLACES_A_BLOCK);
}

export function idHashOf({ event_id }: TraceEvent): number {
  return hashText(event_id) | 0;
}

export function numbersOf(bytes: Uint8Array): Int32Array {
  return new Int32Array(new Uint8Array(bytes).buffer);
}

export function insertBlocks(
  sql: Sql,
  blocks: readonly Block[],
  firstId: number,
  run: number,
  file: number | null,
): Promise<void> {
  const bytesOf = ({ buffer, byteOffset, byteLength }: Int32Array): Uint8Array =>
    new Uint8Array(buffer, byteOffset, byteLength);
  return sql.insert(
    "blocks",
    ["id", "run", "file", "unassigned", "crc", "id_hashes", "lines", "events"],
    blocks.map(({ unassigned, crc, idHashes, lines, events }, at) => [
      firstId + at,
      run,
      file,
      unassigned,
      crc,
      bytesOf(idHashes),
      bytesOf(lines),
      events,
    ]),
  );
}

/** Each block's lines, in the order of the ids. */
export async function* unpackBlocks(
  sql: Sql,
  ids: readonly number[],
): AsyncGenerator<[id: number, bytes: Buffer], void> {
  for (const page of pagesOf(ids, BLOCKS_A_QUERY)) {
    const rows = await sql.all<{ id: number; crc: number; events: Uint8Array }>(
      "SELECT id, crc, events FROM blocks WHERE id IN (?) ORDER BY id",
      page,
    );
    if (rows.length < page.length || rows.some(({ crc, events }) => crc32(events) !== crc)) {
      throw bookDamaged("", "some of its events do not match their checksum");
    }
    for (const { id, events } of rows) yield [id, brotliDecompressSync(events, { chunkSize: BLOCK_BYTES + 8192 })];
  }
}

/** The JSON of the events at these places. Each block is unpacked once. */
export async function readPlaces(sql: Sql, places: Iterable<number>): Promise<Map<number, string>> {
  const wanted = groupBy(places, blockOf);
  const texts = new Map<number, string>();
  for await (const [id, bytes] of unpackBlocks(
    sql,
    [...wanted.keys()].sort((left, right) => left - right),
  )) {
    const starts = [0];
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) starts.push(at + 1);
    starts.push(bytes.length + 1);
    for (const place of wanted.get(id) ?? []) {
      const position = place % PLACES_A_BLOCK;
      texts.set(place, bytes.toString("utf8", starts[position], (starts[position + 1] as number) - 1));
    }
  }
  return texts;
}

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_key, member) =>
    isRecord(member)
      ? Object.fromEntries(Object.entries(member).sort(([left], [right]) => compareText(left, right)))
      : member,
  );
}

/** The same for two events that differ only in `seq`, which a second delivery of a fact stamps anew. */
export function fingerprintOf(event: TraceEvent): number {
  return hashText(sortedJson({ ...event, seq: 0 }));
}

/** Whether two events of one id tell one fact. Tags do not count, since a collector adds its own. */
export function isSameFact(left: TraceEvent, right: TraceEvent): boolean {
  const factOf = (event: TraceEvent): string =>
    sortedJson({ ...event, seq: 0, payload: { ...event.payload, tags: undefined } });
  return factOf(left) === factOf(right);
}

/** A test for whether an edit has replaced an event. */
export async function readSuperseded(sql: Sql): Promise<(event: TraceEvent) => boolean> {
  const rows = await sql.all<{ fingerprint: number }>("SELECT fingerprint FROM superseded");
  const fingerprints = new Set(rows.map(({ fingerprint }) => fingerprint));
  return (event) => fingerprints.size > 0 && fingerprints.has(fingerprintOf(event));
}

/** The events of some runs that are in no operation, with their JSON. */
export async function* unassignedEvents(sql: Sql, runs: readonly number[]): AsyncGenerator<[TraceEvent, string], void> {
  const blocks = await sql.all<{ id: number }>(
    "SELECT id FROM blocks WHERE run IN (?) AND unassigned > 0 ORDER BY id",
    runs,
  );
  const isSuperseded = await readSuperseded(sql);
  for await (const [, bytes] of unpackBlocks(
    sql,
    blocks.map(({ id }) => id),
  )) {
    for (const text of bytes.toString().split("\n")) {
      const event = decodeEventLine(text);
      if (!event.context_id && !isSuperseded(event)) yield [event, text];
    }
  }
}
