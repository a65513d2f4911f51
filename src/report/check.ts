import type { BookView, Filter } from "@haia-trace/book";
import { CommandError, counted, ExitCode } from "@haia-trace/kit";

/** Why `report --check` fails, if it does. */
export async function checkFailure(view: BookView, filter: Filter, graceMs: number): Promise<CommandError | undefined> {
  // With no grace every open finding counts, even one dated in the future by a fast clock.
  const raisedBy = graceMs > 0 ? Date.now() - graceMs : undefined;
  const open = (await view.findingCounts({ ...filter, raisedBy })).reduce((sum, { count }) => sum + count, 0);
  const unreadable = new Set((await view.caveats(filter.run)).unreadable.map(({ run }) => run)).size;
  const problems = [
    open > 0 && `${counted(open, "finding is", "findings are")} open${graceMs > 0 ? " and past the grace" : ""}`,
    unreadable > 0 && `${counted(unreadable, "run")} cannot be read`,
  ].filter(Boolean);
  if (problems.length === 0) return undefined;
  return new CommandError(`the check failed: ${problems.join(", and ")}`, {
    suggestion: open > 0 ? "Follow each finding's next step, or close it with `haia-trace finding ack ID`." : undefined,
    exit: ExitCode.refused,
  });
}
