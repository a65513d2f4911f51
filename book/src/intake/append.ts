import { encodeEventLine, TraceError, type TraceEvent } from "@haia-trace/core";
import { decodeEventJson } from "@haia-trace/core/internal";
import { safeText } from "@haia-trace/core/text";
import type { Appended } from "../contract.js";
import { distinct, groupBy } from "../keys.js";
import { type Arrival, makeBatch } from "../store/batch.js";
import { fingerprintOf, isSameFact } from "../store/blocks.js";
import { nameColumn } from "../store/operations.js";
import { runNamed } from "../store/runs.js";
import type { Update } from "../store/update.js";

type Offered = Arrival & { index: number };

/** Takes in events that come from no file. None is ever an edit: other content under a known id is refused. */
export async function appendEvents(
  update: Update,
  runName: string,
  events: readonly (TraceEvent | string)[],
): Promise<Appended> {
  const result: Appended = { accepted: 0, duplicates: 0, rejections: [] };
  const offered = events.flatMap((event, index): Offered[] => {
    try {
      return [{ ...checked(event, update), line: 0, index }];
    } catch (error) {
      if (!(error instanceof TraceError)) throw error;
      result.rejections.push({ index, code: error.code, message: error.message });
      return [];
    }
  });
  if (offered.length === 0) return result;

  const run = await runNamed(update.sql, runName);
  const held = await heldBeside(offered, run, update);
  const fresh = offered.filter(({ event, index }) => {
    const key = keyOf(event);
    const twin = held.get(key);
    if (!twin) return held.set(key, event);
    if (isSameFact(twin, event)) result.duplicates++;
    else
      result.rejections.push({
        index,
        code: "id_clash",
        message: `a different event has the event_id "${safeText(event.event_id)}"`,
      });
    return false;
  });
  const unassigned = fresh.filter(({ event }) => !event.context_id);
  await update.sql.insert(
    "appended",
    ["run", "fingerprint"],
    unassigned.map(({ event }) => [run, fingerprintOf(event)]),
    "ON CONFLICT DO NOTHING",
  );

  const batch = makeBatch(fresh, run, update.rules, update.operations.templatesNamedFor(run));
  await update.addParts(batch, await update.addBlocks(batch, null));
  await update.finish();
  return {
    ...result,
    accepted: fresh.length,
    rejections: result.rejections.sort((left, right) => left.index - right.index),
  };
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

function keyOf({ context_id, event_id }: TraceEvent): string {
  return `${context_id?.length} ${context_id} ${event_id}`;
}

/** The events that the book already has of these events' operations, and the unassigned ones that it has had before. */
async function heldBeside(
  offered: readonly Offered[],
  run: number,
  { sql, operations, rules }: Update,
): Promise<Map<string, TraceEvent>> {
  const held = new Map<string, TraceEvent>();
  const names = distinct(offered, ({ event }) => event.context_id);
  const relatives = await operations.relativesOf(
    names.map((name) => ({ name: nameColumn(name), run, is_global: Number(rules.isGlobal(name)), opening: 0 })),
  );
  for await (const { events } of operations.read(await operations.around(relatives.map(({ id }) => id)))) {
    for (const event of events) held.set(keyOf(event), event);
  }
  const unassigned = groupBy(offered, ({ event }) => (event.context_id ? undefined : fingerprintOf(event)));
  if (unassigned.size === 0) return held;
  const query = "SELECT fingerprint FROM appended WHERE run = ? AND fingerprint IN (?)";
  for (const { fingerprint } of await sql.all<{ fingerprint: number }>(query, run, [...unassigned.keys()])) {
    for (const { event } of unassigned.get(fingerprint) ?? []) held.set(keyOf(event), event);
  }
  return held;
}
