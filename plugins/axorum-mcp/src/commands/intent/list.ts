import { alignColumns, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import type { RecentIntent } from "../../client/results.js";
import { printReading, readFlags } from "../../local/read-command.js";
import { readRecentIntents } from "../../wording/reads.js";

export default class IntentList extends TraceCommand {
  static override summary = "List this agent's recorded intents, those with an unknown outcome first.";
  static override description = "Reads the trace folder. The ledger is not asked.";
  static override flags = {
    limit: Flags.integer({ summary: "How many to list.", default: 20, min: 1, helpValue: "N" }),
    ...readFlags,
  };
  static override examples = ["<%= config.bin %> intent list", "<%= config.bin %> intent list --limit 100 --json"];

  async run(): Promise<void> {
    const { flags } = await this.parse(IntentList);
    await printReading(
      flags,
      (client) => readRecentIntents(client, flags.limit),
      ({ intents }) => (intents.length > 0 ? alignColumns([HEADINGS, ...intents.map(rowOf)]) : []),
    );
  }
}

const HEADINGS = ["TRANSACTION", "SUBMITTED", "ACTION", "MINOR UNITS", "CURRENCY", "OUTCOME"];

function rowOf({
  transaction,
  submitted_at,
  action,
  amount,
  currency,
  outcome,
  verdict,
  code,
}: RecentIntent): string[] {
  const money = amount === undefined ? ["", "several"] : [amount, currency ?? ""];
  const detail = verdict ?? code;
  const cells = [transaction, submitted_at, action, ...money, detail ? `${outcome} (${detail})` : outcome];
  return cells.map((cell) => safeText(String(cell)));
}
