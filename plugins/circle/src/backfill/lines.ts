import { alignColumns, CommandError, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import type { BackfillResult, OperationResult, Standing } from "./backfill.js";

export function backfillLines({ operations, listing }: BackfillResult): string[] {
  const lines = alignColumns(operations.map((result) => [safeText(result.operation), outcomeText(result)]));
  if (listing) {
    const listed = `Circle listed ${counted(listing.transfers, "transfer")} since ${listing.since}`;
    lines.push(listing.reason ? `${listed}. The rest is ${notChecked(listing.reason)}` : `${listed}.`);
  }
  if (operations.length === 0) return listing ? lines : ["No Circle transfer or escrow is open."];
  const checked = operations.filter((result) => result.checked).length;
  const added = operations.reduce((sum, result) => sum + result.events_added, 0);
  const total = `Checked ${withCommas(checked)} of ${counted(operations.length, "operation")}`;
  return [...lines, "", `${total}, and added ${counted(added, "event")}.`];
}

/** The failure to end with, if any question went unanswered. */
export function shortfallOf({ operations, listing }: BackfillResult): CommandError | undefined {
  const unchecked = operations.filter(({ checked }) => !checked).length;
  if (unchecked === 0 && listing?.checked !== false) return undefined;
  const what = unchecked > 0 ? counted(unchecked, "operation") : "Circle's list of transfers";
  return new CommandError(`${what} could not be checked`, {
    suggestion: "Mend the cause and run this again. What was learned is kept.",
  });
}

function outcomeText({ reason, before, after, through_block, logs_not_final }: OperationResult): string {
  if (reason) return notChecked(reason);
  const [was, is] = [standingText(before), standingText(after)];
  const block = through_block === undefined ? "" : paint("dim", `  up to block ${withCommas(through_block)}`);
  const later = logs_not_final ? paint("yellow", `, with ${counted(logs_not_final, "later log")} not final yet`) : "";
  return `${was === is ? `still ${is}` : `${was} -> ${is}`}${block}${later}`;
}

function standingText(standing: Standing | null): string {
  return standing ? [standing.completeness, standing.state].filter(Boolean).join(", ") : "no receipt";
}

function notChecked(reason: string): string {
  return `${paint("yellow", "not checked")}: ${safeText(reason, 400)}`;
}
