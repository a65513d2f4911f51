import type { Caveats } from "@haia-trace/book";
import { alignColumns, CommandError, counted, paint, type Style, safeText, withCommas } from "@haia-trace/kit";
import type { Chains } from "./connect.js";
import { type Outcome, STATES, type State } from "./outcome.js";

interface RunSummary {
  run: string;
  /** Null for a run that is only in the book. */
  path: string | null;
  appended: number;
  totals: Record<State, number>;
  payments: Pick<Outcome, "operation" | "state" | "verified" | "reason" | "transaction">[];
}

const MOST_REASONS_SHOWN = 12;
const WORDING: Record<State, [Style, string]> = {
  paid: ["green", "paid"],
  not_paid: ["cyan", "not paid"],
  unknown: ["yellow", "unknown"],
  unchecked: ["yellow", "not checked"],
};

/** Counts outcomes as they come. It keeps each one only if they are all to be listed. */
export class ReconcileSummary {
  count = 0;
  readonly #listsPayments: boolean;
  readonly #runs = new Map<string, RunSummary>();
  readonly #reasons = new Map<string, { first: Outcome; count: number }>();
  #wasAnyAsked = false;

  constructor(listsPayments = false) {
    this.#listsPayments = listsPayments;
  }

  addRun(run: string, path: string | null): RunSummary {
    const totals = { paid: 0, not_paid: 0, unknown: 0, unchecked: 0 };
    const summary = this.#runs.get(run) ?? { run, path, appended: 0, totals, payments: [] };
    this.#runs.set(run, summary);
    return summary;
  }

  add(outcome: Outcome, path: string | null = null): void {
    const { operation, state, verified, reason, transaction } = outcome;
    const run = this.#runs.get(outcome.run) ?? this.addRun(outcome.run, path);
    run.totals[state]++;
    if (outcome.isNew) run.appended++;
    if (this.#listsPayments) run.payments.push({ operation, state, verified, reason, transaction });
    const alike = this.#reasons.get(`${state} ${reason}`) ?? { first: outcome, count: 0 };
    this.#reasons.set(`${state} ${reason}`, alike);
    alike.count++;
    this.count++;
    this.#wasAnyAsked ||= outcome.wasAsked ?? false;
  }

  json(): unknown {
    return { runs: [...this.#runs.values()] };
  }

  lines(areRunsNamed: boolean): string[] {
    const runs = [...this.#runs.values()];
    const named = runs.length === 1 ? `run ${safeText(runs[0]?.run ?? "")}` : counted(runs.length, "run");
    const where = areRunsNamed ? named : "the book";
    if (this.count === 0) return [`There are no ${areRunsNamed ? "signed" : "open"} x402 payments in ${where}.`];
    const reasons = [...this.#reasons.values()].sort(
      (left, right) => STATES.indexOf(left.first.state) - STATES.indexOf(right.first.state),
    );
    const hidden = reasons.length - MOST_REASONS_SHOWN;
    const appended = runs.reduce((sum, run) => sum + run.appended, 0);
    return [
      `${counted(this.count, areRunsNamed ? "payment" : "open payment")} in ${where}`,
      ...alignColumns(reasons.slice(0, MOST_REASONS_SHOWN).map(rowOf), "  "),
      ...(hidden > 0 ? [`  and ${counted(hidden, "more reason")}; --json lists every payment`] : []),
      appended === 0 ? "Nothing new was learned." : `Added ${counted(appended, "event")} to the book.`,
    ];
  }

  /** Why the answer is incomplete in a way that the user can mend, if it is. */
  shortfall({ unusable }: Chains, caveats?: Caveats): CommandError | undefined {
    const unread = caveats?.unreadable.find(({ run }) => this.#runs.has(run));
    if (unread)
      return new CommandError(`run ${safeText(unread.run)} could not be read to its end`, {
        suggestion: "Mend it, and run this again.",
      });
    if (unusable[0])
      return new CommandError(unusable[0].reason, { suggestion: "Check the URL, its key and its network." });
    const reasons = [...this.#reasons.values()];
    const faults = reasons.filter(({ first }) => first.lacks === "answer");
    if (faults[0]) {
      const count = faults.reduce((sum, fault) => sum + fault.count, 0);
      return new CommandError(`${counted(count, "payment")} could not be checked: ${faults[0].first.reason}`, {
        suggestion: "Run this again, or use another endpoint. It goes on where it stopped.",
      });
    }
    const stranded = reasons.find(({ first }) => first.lacks === "endpoint");
    if (this.#wasAnyAsked || !stranded) return undefined;
    return new CommandError("no --rpc serves the network of the payments that are still open", {
      suggestion: `Give an endpoint for each network: ${stranded.first.reason}.`,
    });
  }
}

function rowOf({ first, count }: { first: Outcome; count: number }): string[] {
  const example = first.verified ? "" : paint("dim", ` (${safeText(first.operation, 40)}${count > 1 ? ", …" : ""})`);
  return [withCommas(count), paint(...WORDING[first.state]), safeText(first.reason) + example];
}
