import { MONEY_STATES } from "@haia-trace/core";
import { Flags, type Interfaces } from "@oclif/core";
import { DIRECTION_NAMES } from "./parse.js";

// Not given aliases, which would keep oclif from inferring the flags' values.
type FilterFlags = Record<
  "run" | "since" | "until" | "payee" | "payer" | "resource-host" | "finding",
  Interfaces.OptionFlag<string | undefined>
> &
  Record<"direction" | "money" | "tag", Interfaces.OptionFlag<string[] | undefined>> &
  Record<"test", Interfaces.BooleanFlag<boolean>>;

const helpGroup = "filter";

function textFlag(helpValue: string, summary: string): FilterFlags["run"] {
  return Flags.string({ summary, helpValue, helpGroup });
}

/** Not greedy, so that an operation's id can follow it. */
function listFlag(summary: string, help: { options: readonly string[] } | { helpValue: string }): FilterFlags["tag"] {
  return Flags.string({ summary, ...help, helpGroup, multiple: true, multipleNonGreedy: true });
}

export const filterFlags: FilterFlags = {
  run: textFlag("ID", "Only what has an event in this run."),
  since: textFlag("DATE", "From this UTC day (2027-01-01) or time (2027-01-01T09:00Z)."),
  until: textFlag("DATE", "Up to and including this UTC day or time."),
  direction: listFlag("Only money that goes this way. Repeat it for several.", { options: DIRECTION_NAMES }),
  money: listFlag("Only money in this state. Repeat it for several.", { options: MONEY_STATES }),
  payee: textFlag("PARTY", "Only money to this payee."),
  payer: textFlag("PARTY", "Only money from this payer."),
  "resource-host": textFlag("HOST", "Only payments for resources at this host."),
  tag: listFlag("Only what has this tag. Repeat it to require several.", { helpValue: "NAME=VALUE" }),
  finding: textFlag("KIND", "Only what has an open finding of this kind, such as paid_not_delivered."),
  test: Flags.boolean({ summary: "Only test money, or with --no-test only real money.", allowNo: true, helpGroup }),
};
