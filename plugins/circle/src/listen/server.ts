import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { codeOf, messageOf } from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import type { WebhookHandler } from "../webhook/handler.js";
import type { WebhookResult } from "../webhook/result.js";

/** The handler's result, or the server's own for a request that never reached the handler. */
export type Answer = Partial<Omit<WebhookResult, "status" | "outcome">> & { status: number; outcome: string };

export interface ServerOptions {
  host: string;
  port: number;
  handler: WebhookHandler;
  onAnswer(answer: Answer): void;
}

export interface RunningServer {
  url: string;
  /** Resolves once every delivery under way has been answered. */
  stop(): Promise<void>;
}

const MOST_BODY_KIB = 256;
const REQUEST_MS = 5000;
const MOST_CONNECTIONS = 1024;
const TOO_LARGE: Answer = { status: 413, outcome: "too_large", reason: `the body is over ${MOST_BODY_KIB} KiB` };

export async function startServer({ host, port, handler, onAnswer }: ServerOptions): Promise<RunningServer> {
  const underWay = new Set<Promise<void>>();
  const limits = { requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS, connectionsCheckingInterval: 500 };
  const server = createServer(limits, (request, response) => {
    const serving = answerTo(request, handler).then((answer) => {
      send(response, answer, server.listening && answer !== TOO_LARGE);
      onAnswer(answer);
      underWay.delete(serving);
    });
    underWay.add(serving);
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    const suggestion = codeOf(cause) === "EADDRINUSE" ? "Stop what is using it, or choose another --port." : undefined;
    const message = `cannot listen on ${host} port ${port}: ${codeOf(cause) ?? messageOf(cause)}`;
    throw new CommandError(message, { cause, suggestion: suggestion ?? "Check --host and --port." });
  });

  async function stop(): Promise<void> {
    // A closed server no longer times slow requests out.
    const deadline = setTimeout(() => server.closeAllConnections(), REQUEST_MS);
    await once(server.close(), "close");
    clearTimeout(deadline);
    await Promise.all(underWay);
  }
  const bound = server.address() as AddressInfo;
  return { url: `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`, stop };
}

async function answerTo(request: IncomingMessage, handler: WebhookHandler): Promise<Answer> {
  if (request.method === "HEAD" || request.method === "GET") return { status: 200, outcome: "connectivity_check" };
  if (request.method !== "POST") return { status: 405, outcome: "wrong_method", reason: "deliveries are POSTs" };
  const body = await readBody(request);
  return Buffer.isBuffer(body) ? handler.handle(body, request.headers) : body;
}

function readBody(request: IncomingMessage): Promise<Buffer | Answer> {
  return new Promise((resolve) => {
    const mostBytes = MOST_BODY_KIB * 1024;
    if (Number(request.headers["content-length"]) > mostBytes) return resolve(TOO_LARGE);
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > mostBytes) resolve(TOO_LARGE);
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("close", () => resolve({ status: 408, outcome: "incomplete", reason: "the body was cut off, or slow" }));
  });
}

/** The reason stays out of the response: it can name files and addresses. */
function send(response: ServerResponse, { status, outcome }: Answer, keepAlive: boolean): void {
  response.statusCode = status;
  response.setHeader("content-type", "application/json");
  if (status === 405) response.setHeader("allow", "GET, HEAD, POST");
  if (!keepAlive) response.setHeader("connection", "close");
  response.end(JSON.stringify({ outcome }));
}
