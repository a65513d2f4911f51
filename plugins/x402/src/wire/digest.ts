import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";

const encoder = new TextEncoder();
const scratch = new Uint8Array(1024);

/**
 * The first 128 bits of the text's SHA-256, in hex. An id is needed at once and on any runtime: Web Crypto is
 * asynchronous, and a weaker hash would let a buyer forge a payment that lands on someone else's receipt.
 */
export function digest(text: string): string {
  // Allocating the bytes would cost more than hashing them.
  const { read, written } = encoder.encodeInto(text, scratch);
  return bytesToHex(sha256(read === text.length ? scratch.subarray(0, written) : text).subarray(0, 16));
}
