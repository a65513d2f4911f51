import { NO_URGENCY, type Side, urgencyOf } from "../judge/side.js";
import { entryOf, hashText } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { type Figures, Sum } from "./sums.js";

/** What is counted, for each event type or each template. */
export type Counted =
  | "events"
  | "type"
  | "unassigned"
  | "unclaimed"
  | "unclaimed-type"
  | "uncovered"
  | `${"full" | "partial" | "attention"}${"" | "-named"}`;

/** Past this many counts, further event types are counted together. */
const MOST_COUNTS = 3000;
export const OTHER_TYPES = "(others)";

/** Counts and sums of receipts, so that `build` can speak of a run without reading it. */
export class Tally {
  readonly counts: Map<string, number> = new Map();
  /** By the JSON of `[template, isNamed, state, direction, asset, network]`. */
  readonly sums: Map<string, Sum> = new Map();
  #last: { facts: unknown[]; sum: Sum } | undefined;

  count(what: Counted, subject: string | number, by: number): void {
    this.#add(`${what} ${subject}`, by);
  }

  /** The counts of one kind, by their subjects. */
  all(what: Counted): [subject: string, count: number][] {
    const own = [...this.counts].filter(([key]) => key.startsWith(`${what} `));
    return own.map(([key, count]) => [key.slice(what.length + 1), count]);
  }

  get(what: Counted, subject: string | number = ""): number {
    return this.counts.get(`${what} ${subject}`) ?? 0;
  }

  add(side: Side, sign: 1 | -1): void {
    const { template, money, notes } = side;
    if (template === null) {
      this.count("unclaimed", "", sign);
      if (!notes?.isAside) this.count("uncovered", "", sign);
      for (const [type, count] of notes?.types ?? []) this.count("unclaimed-type", type, count * sign);
      return;
    }
    const how = notes?.isNamed ? "-named" : "";
    this.count(`${side.isFull ? "full" : "partial"}${how}`, template, sign);
    if (urgencyOf(side) !== NO_URGENCY) this.count(`attention${how}`, template, sign);
    for (const movement of money?.movements ?? (money ? [money] : [])) {
      this.#sumOf([template, how !== "", movement.state, money?.direction, money?.asset, money?.network]).add(
        movement,
        sign,
      );
    }
  }

  merge(json: string): this {
    const { counts, sums }: { counts: [string, number][]; sums: [string, Figures][] } = JSON.parse(json);
    for (const [key, count] of counts) this.#add(key, count);
    for (const [key, figures] of sums) entryOf(this.sums, key, () => new Sum()).merge(figures);
    return this;
  }

  toJSON(): object {
    return { counts: [...this.counts], sums: [...this.sums].filter(([, { count }]) => count > 0) };
  }

  /** Receipts in a row tend to be alike, and comparing is much quicker than building a key. */
  #sumOf(facts: unknown[]): Sum {
    if (!this.#last?.facts.every((fact, at) => fact === facts[at])) {
      this.#last = { facts, sum: entryOf(this.sums, JSON.stringify(facts), () => new Sum()) };
    }
    return this.#last.sum;
  }

  #add(key: string, by: number): void {
    const isOneTooMany =
      this.counts.size >= MOST_COUNTS && !this.counts.has(key) && /^(?:type|unassigned|unclaimed-type) /.test(key);
    const place = isOneTooMany ? `${key.slice(0, key.indexOf(" "))} ${OTHER_TYPES}` : key;
    const count = (this.counts.get(place) ?? 0) + by;
    if (count === 0) this.counts.delete(place);
    else this.counts.set(place, count);
  }
}

/** A receipt is tallied once, under the set of runs that hold it, so the tallies of any runs add up without overlap. */
export class TallyChanges {
  readonly #byRuns = new Map<string, Tally>();

  of(runs: readonly number[]): Tally {
    return entryOf(this.#byRuns, runs.join(), () => new Tally());
  }

  async save(sql: Sql): Promise<void> {
    if (this.#byRuns.size === 0) return;
    const hashes = [...this.#byRuns.keys()].map(hashText);
    for (const { runs, tally } of await sql.all<TallyRow>(
      "DELETE FROM tallies WHERE hash IN (?) RETURNING runs, tally",
      hashes,
    )) {
      this.#byRuns.get(runs)?.merge(tally);
    }
    const kept = [...this.#byRuns].filter(([, { counts }]) => counts.size > 0);
    await sql.insert(
      "tallies",
      ["runs", "hash", "tally"],
      kept.map(([runs, tally]) => [runs, hashText(runs), JSON.stringify(tally)]),
    );
    this.#byRuns.clear();
  }
}

interface TallyRow {
  runs: string;
  tally: string;
}

export async function readTallies(sql: Sql): Promise<{ runs: number[]; tally: string }[]> {
  const rows = await sql.all<TallyRow>("SELECT runs, tally FROM tallies");
  return rows.map(({ runs, tally }) => ({ runs: runs.split(",").map(Number), tally }));
}

/** The tally of everything in any of these runs, or in the whole book. */
export async function tallyOf(sql: Sql, runs?: readonly number[]): Promise<Tally> {
  const wanted = runs && new Set(runs);
  const rows = (await readTallies(sql)).filter((row) => !wanted || row.runs.some((run) => wanted.has(run)));
  return rows.reduce((sum, { tally }) => sum.merge(tally), new Tally());
}
