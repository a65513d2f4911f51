import { TraceError } from "@haia-trace/core";
import { codeOf, messageOf, payloadReader } from "@haia-trace/core/adapter";
import { apiHeaders, CIRCLE_API_URL, checkedBaseUrl, UUID } from "../api-access.js";
import type { KeyResolver } from "./verifier.js";

export interface CircleKeyResolverOptions {
  apiKey: string;
  /** Defaults to https://api.circle.com. */
  baseUrl?: string;
  /** Look keys up where the Circle Payments Network keeps them. */
  cpn?: boolean;
  timeoutMs?: number;
}

export function createCircleKeyResolver(options: CircleKeyResolverOptions): KeyResolver {
  const { baseUrl = CIRCLE_API_URL, cpn = false, timeoutMs = 4000 } = options;
  const headers = apiHeaders(options.apiKey);
  const keysUrl = `${checkedBaseUrl(baseUrl)}/v2/${cpn ? "cpn/" : ""}notifications/publicKey`;

  async function fetchAnswer(url: string): Promise<{ status: number; body: string }> {
    try {
      const response = await fetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout(timeoutMs) });
      return { status: response.status, body: await response.text() };
    } catch (cause) {
      const reason = codeOf((cause as Error).cause) ?? messageOf(cause);
      throw new TraceError("delivery_failed", `cannot reach ${url}: ${reason}`, { cause });
    }
  }

  return async (keyId) => {
    // The id is the sender's text, and it goes into a request that carries the API key.
    if (!UUID.test(keyId)) return null;
    const url = `${keysUrl}/${keyId}`;
    const { status, body } = await fetchAnswer(url);
    if (status === 404) return null;
    const key = status === 200 ? publicKeyIn(body) : undefined;
    if (key) return key;
    const advice = status === 401 || status === 403 ? "; check the API key" : "";
    throw new TraceError("delivery_failed", `${url} answered ${status} with no key${advice}`);
  };
}

/** The key in an answer from Circle's API. */
export function publicKeyIn(answer: string): string | undefined {
  try {
    const key = payloadReader("data.publicKey")(JSON.parse(answer));
    return typeof key === "string" ? key : undefined;
  } catch {
    return undefined;
  }
}
