import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import { LedgerError } from "../errors.js";
import { assertArguments } from "../intent/check.js";
import type { ObjectSchema } from "../intent/schema.js";
import { describeUnreadable, type Reading } from "../wording/reads.js";
import { withSandboxNotice } from "../wording/submission.js";

export interface ServedTool {
  definition: Tool;
  /** `signal` aborts when the answer can no longer reach the model. */
  call(args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
}

export interface ReadDefinition {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
}

/** `sandbox` is left undefined for an answer that is not only about the ledger, and so may hold real money. */
export function readTool<Arguments>(
  definition: ReadDefinition,
  sandbox: boolean | undefined,
  answer: (args: Arguments) => Promise<Reading>,
): ServedTool {
  return {
    definition: { ...definition, annotations: { readOnlyHint: true, openWorldHint: false } },
    call: (args) =>
      reportingErrors(sandbox, async () => {
        assertArguments(definition.inputSchema, args);
        const { summary, ...data } = await answer(args as Arguments);
        return resultOf(withSandboxNotice(sandbox === true, summary), { ...data, sandbox });
      }),
  };
}

export async function reportingErrors(
  sandbox: boolean | undefined,
  call: () => Promise<CallToolResult>,
): Promise<CallToolResult> {
  try {
    return await call();
  } catch (error) {
    if (!(error instanceof LedgerError)) throw error;
    const { code, message, status, extras } = error;
    const unreadable = describeUnreadable(error);
    const summary = withSandboxNotice(sandbox === true, unreadable ?? describeFault(error));
    return resultOf(summary, { ...extras, code, message, status, sandbox }, unreadable === undefined);
  }
}

function describeFault({ code, message }: LedgerError): string {
  if (code === "invalid_arguments") {
    return `Invalid arguments, so this call sent nothing. Correct them and call again:\n${message}`;
  }
  return `The ${code === "book_unreadable" ? "record of payments" : "ledger"} could not be read: ${message} (${code})`;
}

/**
 * Some hosts show only the text and some only the structure, so both hold everything and lead with the summary. No
 * tool declares an output schema: a client that found a result at odds with one would discard the news of a payment.
 */
export function resultOf(summary: string, fields: Record<string, unknown>, isError = false): CallToolResult {
  const { summary: _theirs, ...data } = fields;
  return {
    content: [{ type: "text", text: `${summary}\n\n${JSON.stringify(data)}` }],
    structuredContent: { summary, ...data },
    ...(isError && { isError }),
  };
}
