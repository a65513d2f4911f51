import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { digest } from "./digest.js";

/** A larger body is not hashed, so its request is never taken for a repeat. */
export const LARGEST_HASHED_BYTES: number = 16 * 1024 * 1024;

/** Equal for requests that buy the same thing: the method, the whole URL and the body. */
export function requestHash(method: string, url: string, body: string | Uint8Array = "", contentType = ""): string {
  const line = `${method.toUpperCase()} ${url.replace(/#.*/s, "")}\n`;
  // Each sending of a form has a new random boundary.
  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(contentType)?.[1];
  if (typeof body === "string" && !boundary) return digest(line + body);
  const content = boundary ? latin1Of(body).replaceAll(boundary, "") : body;
  return bytesToHex(sha256.create().update(line).update(content).digest().subarray(0, 16));
}

function latin1Of(body: string | Uint8Array): string {
  return typeof body === "string" ? body : new TextDecoder("latin1").decode(body);
}

/** The hash of a body that is already in memory. Undefined for any other, such as a stream. */
export function hashOfPlainRequest(method: string, url: string, body: unknown): string | undefined {
  const content = contentOf(body ?? "");
  return content !== undefined && content.length <= LARGEST_HASHED_BYTES
    ? requestHash(method, url, content)
    : undefined;
}

function contentOf(body: unknown): string | Uint8Array | undefined {
  if (typeof body === "string" || body instanceof URLSearchParams) return String(body);
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  return ArrayBuffer.isView(body) ? new Uint8Array(body.buffer, body.byteOffset, body.byteLength) : undefined;
}
