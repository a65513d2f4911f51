import { decodeEventLine, type TraceEvent } from "@haia-trace/core";
import { compareEvents } from "@haia-trace/core/adapter";
import type { Operation } from "../judge/operation.js";
import { distinct, groupBy, hashText, toColumn } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { isSameFact, readPlaces, readSuperseded } from "./blocks.js";

/** The events of one operation that arrived together. An operation is all the parts that belong with each other. */
export interface Part {
  id: number;
  /** The operation's id, as `nameColumn` gives it. */
  name: string;
  run: number;
  is_global: number;
  /** A hash of its first event, by which a copy of the run is known. */
  opening: number;
  places: string;
}

export interface StoredOperation extends Operation {
  /** The id of its first part. */
  id: number;
  texts: Map<TraceEvent, string>;
  /** Where the two events of `clash` are. */
  clashing?: [kept: number, leftOut: number];
}

const LONGEST_NAME = 200;
/** Bounds the memory of judging many operations. A smaller bound would unpack a shuffled run's blocks more often. */
const EVENTS_AT_ONCE = 40_000;

/** PostgreSQL indexes only short text. */
export function nameColumn(operation: string): string {
  return toColumn(operation.length > LONGEST_NAME ? `${namePrefix(operation)}#${hashText(operation)}` : operation);
}

export function namePrefix(operation: string): string {
  return operation.slice(0, LONGEST_NAME);
}

/** Finds operations and their events. It must not outlive a change to the joins or to the named templates. */
export class Operations {
  readonly #sql: Sql;
  readonly #joined = new Map<number, number[]>();
  readonly #named: Map<number, { template: number }[]>;

  static async open(sql: Sql): Promise<Operations> {
    return new Operations(
      sql,
      await sql.all("SELECT id, joined_as FROM runs WHERE joined_as IS NOT NULL"),
      await sql.all("SELECT run, template FROM run_templates"),
    );
  }

  private constructor(
    sql: Sql,
    joined: { id: number; joined_as: string }[],
    named: { run: number; template: number }[],
  ) {
    this.#sql = sql;
    this.#named = groupBy(named, ({ run }) => run);
    for (const runs of groupBy(joined, ({ joined_as }) => joined_as).values()) {
      const ids = runs.map(({ id }) => id);
      for (const id of ids) this.#joined.set(id, ids);
    }
  }

  templatesNamedFor(run: number): number[] {
    return this.#named.get(run)?.map(({ template }) => template) ?? [];
  }

  /** The stored parts that share an operation with one of these, which need not be stored themselves. */
  async relativesOf(parts: readonly Omit<Part, "id" | "places">[]): Promise<Part[]> {
    const select = (condition: string, ...lists: (string[] | number[])[]): Promise<Part[]> =>
      lists[0]?.length ? this.#sql.all(`SELECT * FROM parts WHERE ${condition}`, ...lists) : Promise.resolve([]);
    const namesOf = (some: typeof parts): string[] => distinct(some, ({ name }) => name);
    const local = parts.filter(({ is_global }) => !is_global);
    const found = [await select("name IN (?)", namesOf(parts.filter(({ is_global }) => is_global)))];
    for (const [run, own] of groupBy(local, (part) => this.scopeOf(part.run))) {
      const runs = this.#joined.get(run);
      // With a list of runs, "+ 0" keeps the database from looking up every name in every run.
      found.push(await select(`name IN (?) AND run ${runs ? "+ 0" : ""} IN (?)`, namesOf(own), runs ?? [run]));
    }
    found.push(
      await select(
        "opening IN (?) AND is_global = 0",
        distinct(local, ({ opening }) => opening),
      ),
    );
    return found.flat();
  }

  /** Every operation that one of these parts is in, as its parts in the order that they arrived. */
  async around(partIds: readonly number[]): Promise<Part[][]> {
    const seeds = partIds.length > 0 ? await this.#sql.all<Part>("SELECT * FROM parts WHERE id IN (?)", partIds) : [];
    const parts = new Map(seeds.map((part) => [part.id, part]));
    for (let fresh = seeds; fresh.length > 0; ) {
      const found = (await this.relativesOf(fresh)).filter((part) => !parts.has(part.id) && parts.set(part.id, part));
      fresh = found.filter(({ is_global }) => !is_global);
    }
    const ordered = [...parts.values()].sort((left, right) => left.id - right.id);
    return [...groupBy(ordered, ({ name }) => name).values()].flatMap((namesakes) => this.#apart(namesakes));
  }

  /** The operations with their events. One whose every event was edited away is passed over. */
  async *read(operations: readonly Part[][]): AsyncGenerator<StoredOperation, void> {
    if (operations.length === 0) return;
    const isSuperseded = await readSuperseded(this.#sql);
    for (let first = 0, end = 0; first < operations.length; first = end) {
      const places: number[] = [];
      while (end < operations.length && places.length < EVENTS_AT_ONCE) {
        for (const part of operations[end++] as Part[]) for (const place of placesOf(part)) places.push(place);
      }
      const texts = await readPlaces(this.#sql, places);
      for (const parts of operations.slice(first, end)) {
        const operation = this.#gather(parts, texts, isSuperseded);
        if (operation) yield operation;
      }
    }
  }

  scopeOf(run: number): number {
    return this.#joined.get(run)?.[0] ?? run;
  }

  /** An id that is not global names one operation in each run, but for runs that are joined or are copies. */
  #apart(namesakes: Part[]): Part[][] {
    if (namesakes.length === 1 || namesakes[0]?.is_global) return [namesakes];
    const mergedInto = new Map<number, number>();
    const rootOf = (scope: number): number => (mergedInto.has(scope) ? rootOf(mergedInto.get(scope) as number) : scope);
    for (const copies of groupBy(namesakes, ({ opening }) => opening).values()) {
      const [root, ...others] = distinct(copies, ({ run }) => rootOf(this.scopeOf(run)));
      for (const other of others) mergedInto.set(other, root as number);
    }
    return [...groupBy(namesakes, ({ run }) => rootOf(this.scopeOf(run))).values()];
  }

  #gather(
    parts: Part[],
    stored: Map<number, string>,
    isSuperseded: (event: TraceEvent) => boolean,
  ): StoredOperation | undefined {
    const kept = new Map<string, { event: TraceEvent; text: string; place: number }>();
    const seen: { run: number; event: TraceEvent }[] = [];
    let clash: Pick<StoredOperation, "clash" | "clashing"> | undefined;
    for (const part of parts) {
      for (const place of placesOf(part)) {
        const text = stored.get(place) as string;
        const event = decodeEventLine(text);
        if (isSuperseded(event)) continue;
        const twin = kept.get(event.event_id);
        if (twin && twin.text !== text && !isSameFact(twin.event, event)) {
          clash = { clash: event.event_id, clashing: [twin.place, place] };
          continue;
        }
        seen.push({ run: part.run, event });
        // Which copy counts must not depend on which came first. The longer one has the tags.
        const isBetter = !twin || (event.seq - twin.event.seq || twin.text.length - text.length) < 0;
        if (isBetter) kept.set(event.event_id, { event, text, place });
      }
    }
    const texts = new Map(Array.from(kept.values(), ({ event, text }) => [event, text]));
    const events = [...texts.keys()].sort(compareEvents);
    const runs = [...groupBy(seen, ({ run }) => run)]
      .sort(([left], [right]) => left - right)
      .map(([run, own]) => ({ run, events: own.map(({ event }) => event), named: this.templatesNamedFor(run) }));
    return (
      events[0] && { id: (parts[0] as Part).id, name: events[0].context_id as string, events, runs, texts, ...clash }
    );
  }
}

export function placesOf({ places }: Part): number[] {
  return places.split(",").map(Number);
}
