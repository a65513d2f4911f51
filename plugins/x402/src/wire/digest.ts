import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";

/**
 * The first 128 bits of the text's SHA-256, in hex. An id is needed at once and on any runtime: Web Crypto is
 * asynchronous, and a weaker hash would let a buyer forge a payment that lands on someone else's receipt.
 */
export function digest(text: string): string {
  return bytesToHex(sha256(text).subarray(0, 16));
}
