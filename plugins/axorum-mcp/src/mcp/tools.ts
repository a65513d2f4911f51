import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import type { LedgerClient } from "../client/client.js";
import { isContentRejection, isJudged } from "../client/results.js";
import { LedgerError } from "../errors.js";
import { assertArguments } from "../intent/check.js";
import type { Intent } from "../intent/contract.js";
import {
  ACCOUNT_ARGUMENT,
  INTENT_SCHEMA,
  NO_ARGUMENTS,
  type ObjectSchema,
  TRANSACTION_ARGUMENT,
  USAGE_ARGUMENT,
} from "../intent/schema.js";
import * as reads from "../wording/reads.js";
import { describeSubmission, withSandboxNotice } from "../wording/submission.js";
import * as prompts from "./prompts.js";

export interface ToolOptions {
  readOnly: boolean;
  /** The operator's word on which accounts and actions to use. */
  guide: string | undefined;
}

export interface LedgerTool {
  definition: Tool;
  call(args: Record<string, unknown>): Promise<CallToolResult>;
}

type ReadArguments = Record<"transaction" | "account" | "usage", string>;
type Read = (args: ReadArguments) => reads.Reading | Promise<reads.Reading>;

export function ledgerTools(client: LedgerClient, { readOnly, guide }: ToolOptions): LedgerTool[] {
  const read = (name: string, description: string, inputSchema: ObjectSchema, answer: Read): LedgerTool => ({
    definition: { name, description, inputSchema, annotations: { readOnlyHint: true, openWorldHint: false } },
    call: (args) =>
      reportingErrors(client, async () => {
        assertArguments(inputSchema, args);
        const { summary, ...data } = await answer(args as ReadArguments);
        return resultOf(withSandboxNotice(client.sandbox, summary), { ...data, sandbox: client.sandbox });
      }),
  });
  return [
    ...(readOnly ? [] : [submitTool(client)]),
    read("get_active_policy", prompts.GET_ACTIVE_POLICY, NO_ARGUMENTS, async () => ({
      ...(await reads.readPolicy(client)),
      ...(guide && { operator_guide: guide }),
    })),
    read("get_transaction", prompts.GET_TRANSACTION, TRANSACTION_ARGUMENT, ({ transaction }) =>
      reads.readTransaction(client, transaction),
    ),
    read("get_obligations", prompts.GET_OBLIGATIONS, NO_ARGUMENTS, () => reads.readObligations(client)),
    read("get_balance", prompts.GET_BALANCE, ACCOUNT_ARGUMENT, ({ account }) => reads.readBalance(client, account)),
    read("get_usage", prompts.GET_USAGE, USAGE_ARGUMENT, ({ usage }) => reads.readUsage(client, usage)),
    read("list_recent_intents", prompts.LIST_RECENT_INTENTS, NO_ARGUMENTS, () => reads.readRecentIntents(client)),
  ];
}

function submitTool(client: LedgerClient): LedgerTool {
  return {
    definition: {
      name: "submit_intent",
      description: prompts.SUBMIT_INTENT,
      inputSchema: INTENT_SCHEMA,
      // Without an id each call is a new payment, so a host must not repeat one on its own.
      annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
    },
    call: (args) =>
      reportingErrors(client, async () => {
        const submission = await client.submitIntent(args as unknown as Intent);
        const summary = [describeSubmission(submission), prompts.adviceOn(submission)].filter(Boolean).join(" ");
        // A model retries an error, so whatever the ledger answered on the merits is an ordinary result.
        return resultOf(summary, submission, !isJudged(submission) && !isContentRejection(submission));
      }),
  };
}

async function reportingErrors(
  { sandbox }: LedgerClient,
  call: () => Promise<CallToolResult>,
): Promise<CallToolResult> {
  try {
    return await call();
  } catch (error) {
    if (!(error instanceof LedgerError)) throw error;
    const { code, message, status, extras } = error;
    const unreadable = reads.describeUnreadable(error);
    const fault =
      code === "invalid_arguments"
        ? `Invalid arguments, so this call sent nothing. Correct them and call again:\n${message}`
        : `The ledger could not be read: ${message} (${code})`;
    const summary = withSandboxNotice(sandbox, unreadable ?? fault);
    return resultOf(summary, { ...extras, code, message, status, sandbox }, unreadable === undefined);
  }
}

/**
 * Some hosts show only the text and some only the structure, so both hold everything and lead with the summary. No
 * tool declares an output schema: a client that found a result at odds with one would discard the news of a payment.
 */
function resultOf(summary: string, fields: Record<string, unknown>, isError = false): CallToolResult {
  const { summary: _theirs, ...data } = fields;
  return {
    content: [{ type: "text", text: `${summary}\n\n${JSON.stringify(data)}` }],
    structuredContent: { summary, ...data },
    ...(isError && { isError }),
  };
}
