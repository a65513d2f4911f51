import { encodeEventLine, TraceError, type TraceEvent } from "@haia-trace/core";
import { decodeEventJson } from "@haia-trace/core/internal";
import { safeText } from "@haia-trace/core/text";
import type { Appended, Delivery } from "../contract.js";
import { distinct, groupBy } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { type Arrival, type Batch, makeBatch } from "../store/batch.js";
import { blockOf, fingerprintOf, idHashOf, isSameFact, numbersOf, PLACES_A_BLOCK } from "../store/blocks.js";
import { nameColumn, type Part, placesOf } from "../store/operations.js";
import { runNamed } from "../store/runs.js";
import type { Update } from "../store/update.js";

interface Offered extends Arrival {
  run: number;
  /** Its place in its delivery, and what is said of that delivery. */
  index: number;
  result: Appended;
}

/**
 * Takes in events that come from no file. None is ever an edit: other content under a known id is refused.
 * The deliveries share their queries, so many cost little more than one.
 */
export async function appendEvents(update: Update, deliveries: readonly Delivery[]): Promise<Appended[]> {
  const results: Appended[] = [];
  const offered: Offered[] = [];
  for (const { run: name, events } of deliveries) {
    const result: Appended = { accepted: 0, duplicates: 0, rejections: [] };
    results.push(result);
    let run: number | undefined;
    for (const [index, given] of events.entries()) {
      const arrival = arrivalOf(given, update);
      if (arrival instanceof TraceError)
        result.rejections.push({ index, code: arrival.code, message: arrival.message });
      else {
        run ??= await runNamed(update.sql, name);
        offered.push({ event: arrival.event, json: arrival.json, line: 0, run, index, result });
      }
    }
  }

  const held = await heldBeside(offered, update);
  const fresh = offered.filter(({ event, run, index, result }) => {
    const key = keyOf(event, run, update);
    const twin = held.get(key);
    if (!twin) {
      held.set(key, event);
      result.accepted++;
    } else if (isSameFact(twin, event)) {
      result.duplicates++;
    } else {
      const message = `a different event has the event_id "${safeText(event.event_id)}"`;
      result.rejections.push({ index, code: "id_clash", message });
    }
    return !twin;
  });
  if (fresh.length > 0) await store(fresh, update);
  for (const { rejections } of results) rejections.sort((left, right) => left.index - right.index);
  return results;
}

async function store(fresh: readonly Offered[], update: Update): Promise<void> {
  const unassigned = fresh
    .filter(({ event }) => !event.context_id)
    .map(({ run, event }) => [run, fingerprintOf(event)]);
  await update.sql.insert("appended", ["run", "fingerprint"], unassigned, "ON CONFLICT DO NOTHING");
  const stored: [Batch, number][] = [];
  for (const [run, arrivals] of groupBy(fresh, ({ run }) => run)) {
    const batch = makeBatch(arrivals, run, update.rules, update.operations.templatesNamedFor(run));
    stored.push([batch, await update.addBlocks(batch, null)]);
  }
  await update.addAllParts(stored);
  await update.finish();
}

function arrivalOf(given: TraceEvent | string, update: Update): Pick<Arrival, "event" | "json"> | TraceError {
  try {
    return checked(given, update);
  } catch (error) {
    if (error instanceof TraceError) return error;
    throw error;
  }
}

function checked(given: TraceEvent | string, { rules }: Update): Pick<Arrival, "event" | "json"> {
  // Between tokens a line break means nothing, and in a block it would end the event.
  const decoded = decodeEventJson(typeof given === "string" ? given.replace(/[\r\n]/g, " ") : encodeEventLine(given));
  const problem = /\p{Cs}/u.test(decoded.json)
    ? "the event is not well-formed Unicode"
    : rules.speller.problemWith(decoded.event);
  if (problem) throw new TraceError("invalid_event", problem);
  return decoded;
}

/** The same for two events that must not differ. */
function keyOf({ context_id, event_id }: TraceEvent, run: number, { rules, operations }: Update): string {
  if (!context_id) return `${run} - ${event_id}`;
  return `${rules.isGlobal(context_id) ? "" : operations.scopeOf(run)} ${context_id.length} ${context_id} ${event_id}`;
}

/** The events that the book already has of these events' operations, and the unassigned ones that it has had before. */
async function heldBeside(offered: readonly Offered[], update: Update): Promise<Map<string, TraceEvent>> {
  const { sql, operations, rules } = update;
  const held = new Map<string, TraceEvent>();
  const byRun = [...groupBy(offered, ({ run }) => run)];
  const relatives = await operations.relativesOf(
    byRun.flatMap(([run, own]) =>
      distinct(own, ({ event }) => event.context_id).map((name) => ({
        name: nameColumn(name),
        run,
        is_global: Number(rules.isGlobal(name)),
        opening: 0,
      })),
    ),
  );
  const suspects = await mayShareIds(relatives, offered, sql);
  for await (const { events, runs } of operations.read(await operations.around(suspects.map(({ id }) => id)))) {
    for (const { run } of runs) for (const event of events) held.set(keyOf(event, run, update), event);
  }
  for (const [run, own] of byRun) {
    const unassigned = groupBy(own, ({ event }) => (event.context_id ? undefined : fingerprintOf(event)));
    if (unassigned.size === 0) continue;
    const query = "SELECT fingerprint FROM appended WHERE run = ? AND fingerprint IN (?)";
    for (const { fingerprint } of await sql.all<{ fingerprint: number }>(query, run, [...unassigned.keys()])) {
      for (const { event } of unassigned.get(fingerprint) ?? []) held.set(keyOf(event, run, update), event);
    }
  }
  return held;
}

/** Spares unpacking the parts whose events all have other ids. A local part stays, since it may lead to a copied run. */
async function mayShareIds(parts: readonly Part[], offered: readonly Offered[], sql: Sql): Promise<Part[]> {
  if (parts.length === 0) return [];
  const wanted = new Set(offered.map(({ event }) => idHashOf(event)));
  const query = "SELECT id, id_hashes FROM blocks WHERE id IN (?)";
  const blocks = await sql.all<{ id: number; id_hashes: Uint8Array }>(
    query,
    distinct(parts.flatMap(placesOf), blockOf),
  );
  const hashes = new Map(blocks.map(({ id, id_hashes }) => [id, numbersOf(id_hashes)]));
  const isWanted = (place: number): boolean =>
    wanted.has(hashes.get(blockOf(place))?.[place % PLACES_A_BLOCK] as number);
  return parts.filter((part) => !part.is_global || placesOf(part).some(isWanted));
}
