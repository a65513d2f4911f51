import type { Completeness } from "@haia-trace/core";
import { Args, Flags, type Interfaces } from "@oclif/core";

export const statusFlag: Interfaces.OptionFlag<Completeness | undefined> = Flags.option({
  summary: "Show only receipts with this verdict.",
  options: ["full", "partial"] as const,
})();

export const runFlag: Interfaces.OptionFlag<string | undefined> = Flags.string({
  summary: "Look in this run alone.",
  helpValue: "ID",
});

/** oclif would otherwise wait on stdin for a missing argument. */
export const operationArg: Interfaces.Arg<string | undefined> = Args.string({
  description: "An operation's id, or enough of its start to tell it from the others.",
  ignoreStdin: true,
});
