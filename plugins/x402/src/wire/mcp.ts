import { isRecord } from "@haia-trace/core/adapter";
import { decodeHeader, type Loose, loose, parseObject } from "./values.js";

const LONGEST_OFFER = 64 * 1024;

/** What an MCP response says about payment. */
export interface McpReply {
  isError: boolean;
  settlement?: Loose;
  /** A request for payment. */
  offer?: Loose;
}

/** The specification sends an object, and Cloudflare's `agents` the text of an HTTP header. */
function objectOf(value: unknown): Loose | undefined {
  return isRecord(value) ? value : decodeHeader(value);
}

export function paymentInCall(message: Loose): Loose | undefined {
  return objectOf(loose(loose(message.params)._meta)["x402/payment"]);
}

export function replyIn({ result, error }: Loose): McpReply {
  const { _meta, isError, structuredContent, content } = loose(result);
  const { data } = loose(error);
  const settlement = objectOf(loose(_meta ?? data)["x402/payment-response"]);
  if (isError !== true && !error) return { isError: false, settlement };
  const { text } = loose(Array.isArray(content) ? content[0] : undefined);
  const quoted = typeof text === "string" && text.length <= LONGEST_OFFER ? parseObject(text) : undefined;
  const candidates = [loose(_meta)["x402/error"], structuredContent, data, quoted].map(loose);
  return { isError: true, settlement, offer: candidates.find(({ accepts }) => Array.isArray(accepts)) };
}
