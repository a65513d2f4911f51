import { TraceError } from "@haia-trace/core";

export const CIRCLE_API_URL = "https://api.circle.com";
export const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
export const LOOPBACK_HOST = /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)$/;

export function apiHeaders(apiKey: unknown): Record<string, string> {
  return { authorization: `Bearer ${checkedApiKey(apiKey)}`, accept: "application/json" };
}

/** Checked here because fetch would quote a bad header, key and all, in its error. */
function checkedApiKey(apiKey: unknown): string {
  if (typeof apiKey === "string" && /^[!-~]+$/.test(apiKey.trim())) return apiKey.trim();
  throw new TraceError("invalid_option", "the Circle API key is missing, or has a space or an unusual character in it");
}

export function checkedBaseUrl(baseUrl: string): string {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK_HOST.test(url.hostname))) {
    return `${url.origin}${url.pathname.replace(/\/$/, "")}`;
  }
  throw new TraceError("invalid_option", "the address of Circle's API must be an https URL, or http on this machine");
}
