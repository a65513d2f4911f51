import { alignColumns, bookFlags, jsonFlag, print, printJson, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { describeIntents } from "../../book/describe-intents.js";
import { type ListedIntent, listIntents } from "../../book/intents.js";
import { parseSince, SINCE_FORMS } from "../../book/since.js";
import { isSandboxAgent } from "../../client/config.js";
import { withSession } from "../../local/session.js";
import { withSandboxNotice } from "../../wording/submission.js";

export default class IntentList extends TraceCommand {
  static override summary = "List the recorded intents, those with an unknown outcome first.";
  static override description =
    "Reads the book, so it needs no ledger settings. With AXORUM_AGENT_URI set, it lists only that agent's.";
  static override flags = {
    limit: Flags.integer({
      summary: "How many unknown ones, and how many others.",
      default: 20,
      min: 1,
      helpValue: "N",
    }),
    offset: Flags.integer({ summary: "How many of each to pass over.", min: 0, helpValue: "N" }),
    since: Flags.string({ summary: `From when: ${SINCE_FORMS}.`, helpValue: "WHEN" }),
    justification: Flags.string({ summary: "Only those that gave exactly this one.", helpValue: "TEXT" }),
    json: jsonFlag,
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> intent list",
    '<%= config.bin %> intent list --since 7d --justification "Invoice 4471" --json',
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(IntentList);
    const agent = process.env.AXORUM_AGENT_URI?.trim() || undefined;
    const query = { ...flags, agent, since: parseSince(flags.since) };
    await withSession(this.config, flags, async (session) => {
      const page = (await session.read((view) => listIntents(view, query))) ?? { intents: [] };
      const { intents } = page;
      const sandbox = agent ? isSandboxAgent(agent) : intents.length > 0 && intents.every(({ test }) => test);
      const isNarrowed = Boolean(agent || flags.since || flags.justification || flags.offset);
      const summary = withSandboxNotice(sandbox, describeIntents(page, isNarrowed));
      if (flags.json) return printJson({ summary, ...page, sandbox });
      await print(summary, ...(intents.length > 0 ? alignColumns([HEADINGS, ...intents.map(rowOf)]) : []));
    });
  }
}

const HEADINGS = ["TRANSACTION", "SUBMITTED", "ACTION", "MINOR UNITS", "CURRENCY", "OUTCOME"];

function rowOf(intent: ListedIntent): string[] {
  const { transaction, submitted_at, action, amount, currency, test, outcome, verdict, code } = intent;
  const money = amount === undefined ? ["", "several"] : [amount, currency ? `${test ? "test " : ""}${currency}` : ""];
  const detail = verdict ?? code;
  const cells = [transaction, submitted_at, action, ...money, detail ? `${outcome} (${detail})` : outcome];
  return cells.map((cell) => safeText(String(cell)));
}
