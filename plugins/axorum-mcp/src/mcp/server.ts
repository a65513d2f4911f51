import { setImmediate } from "node:timers/promises";
import { answerStream, onStopSignal, warn } from "@haia-trace/kit";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { isSandboxAgent } from "../client/config.js";
import { withoutTokens } from "../redact.js";
import { withSandboxNotice } from "../wording/submission.js";
import { INSTRUCTIONS, READ_ONLY_INSTRUCTIONS } from "./prompts.js";
import type { Toolbox, ToolSettings } from "./toolbox.js";

/** The calls in flight, each with a way to say that its answer may go unheard. */
type Calls = Map<Promise<unknown>, AbortController>;

/** Serves until stdin closes or a signal comes, and then until every call in flight has ended and been recorded. */
export async function serveOverStdio(settings: ToolSettings): Promise<void> {
  const inFlight: Calls = new Map();
  // A host waits for `initialize` as it starts, so the tools and all that they need are loaded after that.
  let opening: Promise<Toolbox> | undefined;
  const toolbox = (): Promise<Toolbox> => {
    opening ??= import("./toolbox.js").then(({ openToolbox }) => openToolbox(settings));
    return opening;
  };
  const server = createServer(settings, toolbox, inFlight);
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
  await (await opening)?.close();
}

function createServer(settings: ToolSettings, toolbox: () => Promise<Toolbox>, inFlight: Calls): Server {
  const { config, ledger, readOnly, guide } = settings;
  const purpose = withSandboxNotice(isSandboxAgent(ledger.agentUri), readOnly ? READ_ONLY_INSTRUCTIONS : INSTRUCTIONS);
  const instructions = guide ? `${purpose}\n\nYour operator's guide:\n${guide}` : purpose;
  // The low-level server, because the high-level one takes zod schemas and rewrites them as it publishes them.
  const server = new Server({ name: "axorum", version: config.version }, { capabilities: { tools: {} }, instructions });

  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: (await toolbox()).tools.map(({ definition }) => definition),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    // Cancelling does not abort the call: the POST may have left, and its answer belongs on the record.
    const listener = new AbortController();
    if (signal.aborted) listener.abort();
    signal.addEventListener("abort", () => listener.abort());
    const call = toolbox().then(({ tools }) => {
      const tool = tools.find(({ definition }) => definition.name === params.name);
      if (!tool) throw new McpError(ErrorCode.InvalidParams, `This server has no tool "${params.name.slice(0, 64)}"`);
      return tool.call(params.arguments ?? {}, listener.signal);
    });
    inFlight.set(call, listener);
    return call.finally(() => inFlight.delete(call));
  });
  return server;
}
