import type { LedgerClient } from "../client/client.js";
import { isContentRejection, isJudged } from "../client/results.js";
import type { Intent } from "../intent/contract.js";
import {
  ACCOUNT_ARGUMENT,
  INTENT_SCHEMA,
  NO_ARGUMENTS,
  type ObjectSchema,
  TRANSACTION_ARGUMENT,
  USAGE_ARGUMENT,
} from "../intent/schema.js";
import type { Session } from "../local/session.js";
import * as reads from "../wording/reads.js";
import { describeSubmission } from "../wording/submission.js";
import * as prompts from "./prompts.js";
import type { Reminders } from "./reminders.js";
import { readTool, reportingErrors, resultOf, type ServedTool } from "./results.js";

type ReadArguments = Record<"transaction" | "account" | "usage", string>;
type Read = (args: ReadArguments) => Promise<reads.Reading>;

export function ledgerReadTools(client: LedgerClient, session: Session, guide: string | undefined): ServedTool[] {
  const read = (name: string, description: string, inputSchema: ObjectSchema, answer: Read): ServedTool =>
    readTool({ name, description, inputSchema }, client.sandbox, answer);
  return [
    read("get_active_policy", prompts.GET_ACTIVE_POLICY, NO_ARGUMENTS, async () => ({
      ...(await reads.readPolicy(client)),
      ...(guide && { operator_guide: guide }),
    })),
    read("get_transaction", prompts.GET_TRANSACTION, TRANSACTION_ARGUMENT, ({ transaction }) =>
      reads.readTransaction(client, transaction, () => session.intent(transaction)),
    ),
    read("get_obligations", prompts.GET_OBLIGATIONS, NO_ARGUMENTS, () => reads.readObligations(client)),
    read("get_balance", prompts.GET_BALANCE, ACCOUNT_ARGUMENT, ({ account }) => reads.readBalance(client, account)),
    read("get_usage", prompts.GET_USAGE, USAGE_ARGUMENT, ({ usage }) => reads.readUsage(client, usage)),
  ];
}

export function submitTool(client: LedgerClient, reminders: Reminders): ServedTool {
  return {
    definition: {
      name: "submit_intent",
      description: prompts.SUBMIT_INTENT,
      inputSchema: INTENT_SCHEMA,
      // Once an answer has been given, the same call is a new payment, so a host must not repeat one on its own.
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
    },
    call: (args, signal) =>
      reportingErrors(client.sandbox, async () => {
        const intent = args as unknown as Intent;
        const submission = await client.submitIntent(intent, (id) => reminders.note(id, intent), { signal });
        const summary = [describeSubmission(submission), prompts.adviceOn(submission)].filter(Boolean).join(" ");
        // A model retries an error, so whatever the ledger answered on the merits is an ordinary result.
        return resultOf(summary, submission, !isJudged(submission) && !isContentRejection(submission));
      }),
  };
}
