import type { LedgerClient } from "../client/client.js";
import type { Obligation, RecentIntent } from "../client/results.js";
import { LedgerError } from "../errors.js";
import { describeAmount, sentence } from "./submission.js";

/** The answer to a read, for a model or a person: a few sentences, and the data behind them. */
export interface Reading {
  summary: string;
  [field: string]: unknown;
}

const OWNER_SCOPED =
  "It may be another party's, have no owner, or not exist: the ledger gives one answer for all three.";
const UNREADABLE = new Map([
  ["unknown_account", `This agent cannot read that account. ${OWNER_SCOPED}`],
  ["unknown_usage", `This agent cannot read that usage balance. ${OWNER_SCOPED}`],
  [
    "unknown_transaction",
    "The ledger shows this agent no record under that id. That does not prove that nothing will post: an attempt " +
      "may still be on its way. To settle it, submit the same intent again under the same id.",
  ],
]);

/** The sentences for a ledger's 404, which is an answer and no fault. */
export function describeUnreadable(error: unknown): string | undefined {
  return error instanceof LedgerError && error.status === 404 ? UNREADABLE.get(error.code) : undefined;
}

export async function readPolicy(client: LedgerClient): Promise<Reading> {
  const policy = await client.activePolicy();
  const none = "No policy is in force, so the ledger accepts no intent until an operator activates one.";
  return { summary: policy ? `The policy in force is ${policy}.` : none, policy };
}

/** The ledger's record has no amount, so that comes from `recorded`, our own. */
export async function readTransaction(
  client: LedgerClient,
  transaction: string,
  recorded: () => Promise<RecentIntent | undefined>,
): Promise<Reading> {
  const record = await client.transaction(transaction);
  const { posted, verdict } = record;
  const breach = verdict === "ForbiddenRecorded" ? " The policy forbade it, and it posted anyway." : "";
  const intent = posted ? await recorded() : undefined;
  const { amount, currency, debit, credit } = intent?.outcome === "posted" ? intent : ({} as Partial<RecentIntent>);
  const summary = posted
    ? `Transaction ${transaction} posted.${currency ? ` ${describeAmount(amount, currency)}` : ""}${breach} Do not pay it again.`
    : `Transaction ${transaction} was refused: nothing posted, and the refusal is on the ledger.`;
  return { summary, transaction, posted, amount, currency, debit, credit, record };
}

export async function readObligations(client: LedgerClient): Promise<Reading> {
  const answer = await client.obligations();
  const lines = answer.pending.map(describeObligation);
  return { ...answer, summary: lines.length > 0 ? `Open obligations:\n${lines.join("\n")}` : "No open obligations." };
}

function describeObligation({ id, action, deadline }: Obligation): string {
  return `- ${id}: ${action?.action ?? "an action that the ledger does not name"}${deadline ? `, by tick ${deadline}` : ""}`;
}

export async function readBalance(client: LedgerClient, account: string): Promise<Reading> {
  const answer = await client.balance(account);
  return { ...answer, summary: `Account ${account} has a net balance of ${answer.balance} minor units.` };
}

export async function readUsage(client: LedgerClient, usage: string): Promise<Reading> {
  const answer = await client.usage(usage);
  const headroom =
    `Headroom, in minor units of ${answer.currency}: up to ${answer.unmetered} more can be metered before more is ` +
    `consumed, and up to ${answer.unbilled} more can be billed before more is metered.`;
  return { ...answer, summary: `${sentence(answer.text)} ${headroom}` };
}
