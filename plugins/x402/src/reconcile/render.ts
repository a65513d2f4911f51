import { alignColumns, CommandError, counted, paint, type Style, safeText, withCommas } from "@haia-trace/kit";
import { type Finding, STATES, type State } from "./findings.js";
import { groupsOf } from "./group.js";
import type { ReconciledRun } from "./reconcile.js";

const MOST_REASONS_SHOWN = 12;
const WORDING: Record<State, [Style, string]> = {
  paid: ["green", "paid"],
  not_paid: ["cyan", "not paid"],
  unknown: ["yellow", "unknown"],
  unchecked: ["yellow", "not checked"],
};

export function renderReconciled(runs: readonly ReconciledRun[]): string[] {
  const findings = runs.flatMap((run) => run.findings);
  const where = runs.length === 1 ? `run ${safeText(runs[0]?.run ?? "")}` : counted(runs.length, "run");
  if (findings.length === 0) return [`There are no signed x402 payments in ${where}.`];
  const groups = groupsOf(findings, ({ reason }) => reason).sort(
    ([left], [right]) => STATES.indexOf(left.state) - STATES.indexOf(right.state),
  );
  const hidden = groups.length - MOST_REASONS_SHOWN;
  return [
    `${counted(findings.length, "payment")} in ${where}`,
    ...alignColumns(groups.slice(0, MOST_REASONS_SHOWN).map(rowOf), "  "),
    ...(hidden > 0 ? [`  and ${counted(hidden, "more reason")}; --json lists every payment`] : []),
    nextStep(runs),
  ];
}

function rowOf(group: [Finding, ...Finding[]]): string[] {
  const { state, reason, payment } = group[0];
  const isOpen = state === "unknown" || state === "unchecked";
  const example = isOpen ? paint("dim", ` (${safeText(payment.operation, 40)}${group.length > 1 ? ", …" : ""})`) : "";
  return [withCommas(group.length), paint(...WORDING[state]), safeText(reason) + example];
}

function nextStep(runs: readonly ReconciledRun[]): string {
  const total = runs.reduce((sum, { appended }) => sum + appended, 0);
  if (total === 0) return "Nothing new was learned.";
  return `Appended ${counted(total, "event")}. Build again to bring the receipts up to date.`;
}

export function reconciledJson(runs: readonly ReconciledRun[]): unknown {
  return {
    runs: runs.map(({ run, path, appended, findings }) => ({
      run,
      path,
      appended,
      totals: Object.fromEntries(
        STATES.map((state) => [state, findings.filter((found) => found.state === state).length]),
      ),
      payments: findings.map(({ payment, state, reason, transaction }) => ({
        operation: payment.operation,
        state,
        reason,
        transaction,
      })),
    })),
  };
}

/** Why the answer is incomplete in a way that the user can mend, if it is. */
export function shortfallOf(runs: readonly ReconciledRun[]): CommandError | undefined {
  const faults = runs.flatMap(({ findings }) => findings.filter(({ isFault }) => isFault));
  if (faults[0]) {
    return new CommandError(`${counted(faults.length, "payment")} could not be checked: ${faults[0].reason}`, {
      suggestion: "Run this again, or use another endpoint. It goes on where it stopped.",
    });
  }
  if (runs.some(({ asked }) => asked > 0) || !runs.some(({ stranded }) => stranded > 0)) return undefined;
  return new CommandError("no --rpc serves the network of the payments that are still open", {
    suggestion: "Give an endpoint for each network named above.",
  });
}
