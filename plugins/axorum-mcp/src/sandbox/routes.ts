import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { stringifyJson } from "@axorum/client";
import { messageOf } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { type IdPrefix, isId } from "../ids.js";
import { readEnvelope } from "./envelope.js";
import type { SandboxLedger } from "./ledger.js";
import { rejection } from "./rejection.js";

const LARGEST_BODY_BYTES = 1024 * 1024;

/** The routes of the agent plane. */
export function agentPlane(ledger: SandboxLedger): RequestListener {
  return async (request, response) => {
    const [status, body] = await answer(ledger, request).then((value) => [200, value] as const, errorAnswer);
    response.writeHead(status, { "content-type": "application/json", server: "haia-trace-sandbox" });
    response.end(stringifyJson(body));
  };
}

function errorAnswer(error: unknown): [number, object] {
  if (!(error instanceof LedgerError)) return [500, { error: "sandbox_fault", message: messageOf(error) }];
  return [error.status ?? 500, { error: error.code, message: error.message, ...error.extras }];
}

async function answer(ledger: SandboxLedger, request: IncomingMessage): Promise<unknown> {
  const path = request.url?.split("?")[0] ?? "";
  const [, id = ""] = /^\/api\/v1\/(?:transactions|accounts|usages)\/([^/]+)/.exec(path) ?? [];
  const route = path.replace(/^(\/api\/v1\/(?:transactions|accounts|usages)\/)[^/]+/, "$1:id");
  const reader = (): Promise<string> => ledger.partyOfReader(bearerOf(request));
  const checked = (prefix: IdPrefix, noun: string): string => {
    if (isId(prefix, id)) return id;
    throw rejection(400, `invalid_${noun}_id`, `That is not a well-formed ${noun} id.`);
  };

  switch (`${request.method} ${route}`) {
    case "POST /api/v1/intents":
      return ledger.submit(readEnvelope(await bodyOf(request)));
    case "GET /api/v1/policies/active":
      return { policy: ledger.policy };
    case "GET /api/v1/obligations":
      return ledger.obligations(await reader());
    case "GET /api/v1/transactions/:id":
      return ledger.transaction(checked("txn", "transaction"), await reader());
    case "GET /api/v1/transactions/:id/receipt":
      throw rejection(503, "signing_not_configured", "The sandbox does not sign receipts.");
    case "GET /api/v1/accounts/:id/balance":
      return ledger.books.balance(checked("acc", "account"), await reader());
    case "GET /api/v1/usages/:id":
      return ledger.books.usage(checked("usage", "usage"), await reader());
    default:
      throw rejection(404, "not_found", "This is the haia-trace sandbox, and it has no such route.");
  }
}

function bearerOf({ headers }: IncomingMessage): string {
  const [, token] = /^Bearer (.+)$/i.exec(headers.authorization ?? "") ?? [];
  if (token === undefined) throw rejection(401, "unauthorized", "This read needs Authorization: Bearer <attestation>.");
  return token;
}

function bodyOf(request: IncomingMessage): Promise<string> {
  if (Number(request.headers["content-length"]) <= LARGEST_BODY_BYTES) return text(request);
  throw rejection(400, "invalid_envelope", "The envelope needs a Content-Length of at most 1 MiB.");
}
