import { setImmediate } from "node:timers/promises";
import { answerStream, onStopSignal, warn } from "@haia-trace/kit";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { LedgerClient } from "../client/client.js";
import { withoutTokens } from "../client/redact.js";
import type { Session } from "../local/session.js";
import { withSandboxNotice } from "../wording/submission.js";
import { bookTools } from "./book-tools.js";
import { ledgerReadTools, submitTool } from "./ledger-tools.js";
import { INSTRUCTIONS, READ_ONLY_INSTRUCTIONS } from "./prompts.js";
import { Reminders } from "./reminders.js";

export interface ServerOptions {
  readOnly: boolean;
  guide: string | undefined;
  version: string;
}

/** The calls in flight, each with a way to say that its answer may go unheard. */
type Calls = Map<Promise<unknown>, AbortController>;

/** Serves until stdin closes or a signal comes, and then until every call in flight has ended and been recorded. */
export async function serveOverStdio(client: LedgerClient, session: Session, options: ServerOptions): Promise<void> {
  const inFlight: Calls = new Map();
  const server = createServer(client, session, options, inFlight);
  const stopped = new Promise<void>((stop) => {
    process.stdin.once("end", stop).once("close", stop);
    server.onclose = stop;
    onStopSignal(() => stop());
  });
  server.onerror = (error) => warn(withoutTokens(`MCP: ${error.message}`).slice(0, 300));
  await server.connect(new StdioServerTransport(process.stdin, answerStream()));

  await stopped;
  process.stdin.destroy();
  // The last request read may not have reached its handler yet.
  await setImmediate();
  for (const listener of inFlight.values()) listener.abort();
  await Promise.allSettled(inFlight.keys());
}

function createServer(client: LedgerClient, session: Session, options: ServerOptions, inFlight: Calls): Server {
  const reminders = new Reminders();
  const tools = [
    ...(options.readOnly ? [] : [submitTool(client, reminders)]),
    ...ledgerReadTools(client, session, options.guide),
    ...bookTools(client, session, reminders),
  ];
  const purpose = withSandboxNotice(client.sandbox, options.readOnly ? READ_ONLY_INSTRUCTIONS : INSTRUCTIONS);
  const instructions = options.guide ? `${purpose}\n\nYour operator's guide:\n${options.guide}` : purpose;
  // The low-level server, because the high-level one takes zod schemas and rewrites them as it publishes them.
  const server = new Server(
    { name: "axorum", version: options.version },
    { capabilities: { tools: {} }, instructions },
  );

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(({ definition }) => definition) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    const tool = tools.find(({ definition }) => definition.name === params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `This server has no tool "${params.name.slice(0, 64)}"`);
    // Cancelling does not abort the call: the POST may have left, and its answer belongs on the record.
    const listener = new AbortController();
    if (signal.aborted) listener.abort();
    signal.addEventListener("abort", () => listener.abort());
    const call = tool.call(params.arguments ?? {}, listener.signal);
    inFlight.set(call, listener);
    return call.finally(() => inFlight.delete(call));
  });
  return server;
}
