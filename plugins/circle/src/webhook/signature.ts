const SEQUENCE = 0x30;
const INTEGER = 0x02;
const SCALAR_BYTES = 32;

/** Throws for text that is not base64. */
export function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** Circle sends a P-256 signature as base64 DER, and Web Crypto takes r and s end to end. Undefined if malformed. */
export function toRawSignature(base64: string): Uint8Array<ArrayBuffer> | undefined {
  let der: Uint8Array;
  try {
    der = decodeBase64(base64);
  } catch {
    return undefined;
  }
  if (der[0] !== SEQUENCE || der[1] !== der.length - 2) return undefined;

  const raw = new Uint8Array(2 * SCALAR_BYTES);
  let at = 2;
  for (const scalarEnd of [SCALAR_BYTES, 2 * SCALAR_BYTES]) {
    if (der[at] !== INTEGER) return undefined;
    const end = at + 2 + (der[at + 1] ?? 0);
    // A leading zero keeps a DER integer positive.
    const digits = der.subarray(der[at + 2] === 0 ? at + 3 : at + 2, end);
    if (digits.length > SCALAR_BYTES) return undefined;
    raw.set(digits, scalarEnd - digits.length);
    at = end;
  }
  return at === der.length ? raw : undefined;
}
