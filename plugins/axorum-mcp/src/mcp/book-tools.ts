import type { Filter } from "@haia-trace/book";
import { describeIntents } from "../book/describe-intents.js";
import { listIntents } from "../book/intents.js";
import { parseSince, SINCE_FORMS } from "../book/since.js";
import type { LedgerClient } from "../client/client.js";
import { object, type Schema } from "../intent/schema.js";
import type { Session } from "../local/session.js";
import type { Reading } from "../wording/reads.js";
import * as prompts from "./prompts.js";
import type { Reminders } from "./reminders.js";
import { readTool, type ServedTool } from "./results.js";

type Arguments = Partial<
  Record<"since" | "justification" | "scope" | "id" | "host", string> & Record<"limit" | "offset", number>
>;

const text = (maxLength: number, description: string): Schema => ({
  type: "string",
  minLength: 1,
  maxLength,
  description,
});
const since = (note: string): Schema => text(40, `From when: ${SINCE_FORMS}. ${note}`);
const limit: Schema = { type: "integer", minimum: 1, maximum: 50, description: "How many. Default 5." };
const offset: Schema = { type: "integer", minimum: 0, maximum: 1e9, description: "The next_offset of the last page." };
const scope: Schema = {
  type: "string",
  enum: ["agent", "all"],
  description: "agent (the default): your own payments. all: also those recorded for others, or for no named agent.",
};

const PAGE_SIZE = 5;
const NOTHING_RECORDED: Reading = {
  summary: "No payment has been recorded here. That does not prove that none was made: it may be recorded elsewhere.",
};

const LIST_RECENT_INTENTS = {
  name: "list_recent_intents",
  description: prompts.LIST_RECENT_INTENTS,
  inputSchema: object(
    {},
    {
      since: since("By default, any time."),
      justification: text(16384, "Only the intents that gave exactly this justification."),
      limit,
      offset,
    },
  ),
};
const GET_SPEND = {
  name: "get_spend",
  description: prompts.GET_SPEND,
  inputSchema: object({}, { since: since("By default, today."), scope }),
};
const GET_RECEIPT = {
  name: "get_receipt",
  description: prompts.GET_RECEIPT,
  inputSchema: object(
    {},
    {
      id: text(256, "A transaction id, a payment's id, a transaction hash, or the name of a purchase."),
      host: text(2048, "The host or URL that was called, such as api.example.com."),
      since: since("By default, any time."),
      scope,
      limit,
      offset,
    },
  ),
};

/** The tools that read the book, and never the ledger. */
export function bookTools({ agentUri, sandbox }: LedgerClient, session: Session, reminders: Reminders): ServedTool[] {
  const ownOf = (args: Arguments): Filter => (args.scope === "all" ? {} : { tags: { agent: agentUri } });
  const pageOf = (args: Arguments) => ({ limit: args.limit ?? PAGE_SIZE, offset: args.offset ?? 0 });
  return [
    readTool(LIST_RECENT_INTENTS, sandbox, async (args: Arguments) => {
      const query = { ...args, ...pageOf(args), agent: agentUri, since: parseSince(args.since) };
      const page = (await session.read((view) => listIntents(view, query))) ?? { intents: [] };
      const intents = page.intents.map(({ agent: _agent, test: _test, justification_hash: _hash, ...intent }) => ({
        ...intent,
        justification: reminders.of(intent.transaction),
      }));
      return { ...page, intents, summary: describeIntents(page, Object.keys(args).length > 0) };
    }),
    readTool(GET_SPEND, undefined, async (args: Arguments) => {
      const from = parseSince(args.since ?? "today") as number;
      const { readSpend } = await import("../book/spend.js");
      return (await session.read((view, glossary) => readSpend(view, glossary, from, ownOf(args)))) ?? NOTHING_RECORDED;
    }),
    readTool(GET_RECEIPT, undefined, async (args: Arguments) => {
      const query = { ...args, ...pageOf(args), since: parseSince(args.since), own: ownOf(args) };
      const { readPayments } = await import("../book/payments.js");
      return (await session.read((view, glossary) => readPayments(view, glossary, query))) ?? NOTHING_RECORDED;
    }),
  ];
}
