import { decodeEventLine, type TraceEvent } from "@haia-trace/core";
import { groupBy } from "../keys.js";
import { type Arrival, type Batch, makeBatch } from "../store/batch.js";
import {
  blockOf,
  fingerprintOf,
  isSameFact,
  numbersOf,
  PLACES_A_BLOCK,
  readPlaces,
  readSuperseded,
} from "../store/blocks.js";
import { nameColumn } from "../store/operations.js";
import type { Update } from "../store/update.js";
import type { IdIndex } from "./id-index.js";

/** An event that a block holds. */
export interface Held extends Arrival {
  place: number;
  file: number | null;
}

/** How to treat an event whose id the run already has. */
export interface Sieve {
  file: number | null;
  /** Whether this event is from an earlier state of the file, and has not been met again. Other content then replaces it. */
  isOutdated(held: Held): boolean;
  onDuplicate(held: Held): void;
  onEdit(event: Held): void;
  onClash(event: Held, held: Held): void;
}

/** Stores a batch, without the events that its run already holds. */
export async function storeBatch(batch: Batch, update: Update, index: IdIndex, sieve: Sieve): Promise<void> {
  const first = await update.addBlocks(batch, sieve.file);
  const [blocks, hashes] = [new Set<number>(), new Set<number>()];
  for (const [at, { idHashes }] of batch.blocks.entries()) {
    index.add(first + at, idHashes, (hash, block) => {
      hashes.add(hash);
      blocks.add(block).add(first + at);
    });
  }
  const suspects = hashes.size > 0 ? await readHeld(update, [...blocks], (hash) => hashes.has(hash)) : [];
  const namesakes = [...groupBy(suspects, ({ event }) => event.event_id).values()].filter(({ length }) => length > 1);
  if (!namesakes.some((versions) => versions.some(({ place }) => blockOf(place) >= first)))
    return update.addParts(batch, first);

  const dropped = await sift(namesakes, first, batch.run, update, sieve);
  const own = batch.blocks.map((_, at) => first + at);
  const kept = await readHeld(update, own, (_, place) => !dropped.has(place));
  await update.sql.run("DELETE FROM blocks WHERE id IN (?)", own);
  const rest = makeBatch(kept, batch.run, update.rules);
  const start = await update.addBlocks(rest, sieve.file);
  for (const [at, { idHashes }] of rest.blocks.entries()) index.add(start + at, idHashes);
  await update.addParts(rest, start);
}

/** The wanted events of some blocks, in the order that they were stored. */
export async function readHeld(
  { sql }: Update,
  blocks: readonly number[],
  isWanted: (hash: number, place: number) => boolean,
): Promise<Held[]> {
  const rows = await sql.all<{ id: number; file: number | null; id_hashes: Uint8Array; lines: Uint8Array }>(
    "SELECT id, file, id_hashes, lines FROM blocks WHERE id IN (?) ORDER BY id",
    blocks,
  );
  const wanted = rows.flatMap(({ id, file, id_hashes, lines }) => {
    const hashes = numbersOf(id_hashes);
    const all = Array.from(numbersOf(lines), (line, at) => ({ place: id * PLACES_A_BLOCK + at, file, line }));
    return all.filter(({ place }, at) => isWanted(hashes[at] as number, place));
  });
  const texts = await readPlaces(
    sql,
    wanted.map(({ place }) => place),
  );
  return wanted.map(({ place, file, line }) => {
    const json = texts.get(place) as string;
    return { place, file, line, json, event: decodeEventLine(json) };
  });
}

/** Gives the places of the new events that are not to be kept. */
async function sift(
  namesakes: Held[][],
  firstBlock: number,
  run: number,
  update: Update,
  sieve: Sieve,
): Promise<Set<number>> {
  const isSuperseded = await readSuperseded(update.sql);
  const tally = update.payments.tallies.of([run]);
  const dropped = new Set<number>();
  for (const versions of namesakes) {
    let current = versions.filter(({ place, event }) => blockOf(place) < firstBlock && !isSuperseded(event));
    for (const arrival of versions.filter(({ place }) => blockOf(place) >= firstBlock)) {
      const twin = current.find(
        ({ json, event }) => json === arrival.json || fingerprintOf(event) === fingerprintOf(arrival.event),
      );
      const [held] = current;
      // An event that came through a collector has tags that its file lacks, and that is no edit.
      const isCollected = held?.file === null && !twin && isSameFact(held.event, arrival.event);
      if (!held) {
        current = [arrival];
      } else if (!twin && !isCollected && current.every(sieve.isOutdated)) {
        await supersede(
          current.map(({ event }) => event),
          arrival.event,
          run,
          update,
        );
        sieve.onEdit(arrival);
        current = [arrival];
      } else if (twin || isSameFact(held.event, arrival.event)) {
        sieve.onDuplicate(twin ?? held);
        // A copy with an earlier `seq` or other tags may be the one that counts, which its operation decides.
        if (!arrival.event.context_id || (twin && twin.event.seq <= arrival.event.seq)) dropped.add(arrival.place);
        else tally.count("events", "", -1);
      } else {
        if (!isSuperseded(arrival.event)) sieve.onClash(arrival, held);
        dropped.add(arrival.place);
      }
    }
  }
  return dropped;
}

async function supersede(old: readonly TraceEvent[], edited: TraceEvent, run: number, update: Update): Promise<void> {
  const { sql, payments } = update;
  await sql.insert(
    "superseded",
    ["fingerprint", "run"],
    old.map((event) => [fingerprintOf(event), run]),
    "ON CONFLICT DO NOTHING",
  );
  await sql.run("DELETE FROM superseded WHERE fingerprint = ?", fingerprintOf(edited));
  const { context_id, event_type } = old[0] as TraceEvent;
  payments.tallies.of([run]).count("events", "", -1);
  payments.tallies.of([run]).count("type", event_type, -1);
  if (context_id) await update.rejudge("SELECT id FROM parts WHERE name = ? AND run = ?", nameColumn(context_id), run);
  else payments.tallies.of([run]).count("unassigned", event_type, -1);
}
