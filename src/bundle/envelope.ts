import { type KeyObject, sign, verify } from "node:crypto";
import { isRecord } from "@haia-trace/core/internal";
import { BadBundle, parseLayer } from "./errors.js";
import { keyIdOf, keyNamedBy } from "./keys.js";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";
/** Checking one means hashing the whole payload. */
const MOST_SIGNATURES = 16;

/** A DSSE envelope, decoded. */
export interface Envelope {
  payload: Buffer;
  signatures: { keyid: string; sig: Buffer }[];
}

/** Only `trusted` says anything about who signed: the key came from the person verifying, not from the bundle. */
export type Signature = { state: "unsigned" } | { state: "trusted" | "untrusted"; keyid: string };

export function sealEnvelope(statement: string, key: KeyObject | undefined): string {
  const payload = Buffer.from(statement);
  const signatures = key
    ? [{ keyid: keyIdOf(key), sig: sign(null, signedBytes(payload), key).toString("base64") }]
    : [];
  return `${JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: payload.toString("base64"), signatures }, null, 2)}\n`;
}

/** Fields that it does not know are ignored, as DSSE requires. */
export function openEnvelope(bytes: Uint8Array): Envelope {
  const envelope: unknown = parseLayer("file", bytes, JSON.parse);
  if (!isRecord(envelope) || !Array.isArray(envelope.signatures)) {
    throw new BadBundle("the file is not a bundle: it is JSON, but not a DSSE envelope");
  }
  if (envelope.payloadType !== PAYLOAD_TYPE) throw new BadBundle(`the envelope's payloadType is not ${PAYLOAD_TYPE}`);
  if (envelope.signatures.length > MOST_SIGNATURES) {
    throw new BadBundle(`the envelope has more than the limit of ${MOST_SIGNATURES} signatures`);
  }
  const signatures = envelope.signatures.map((signature) => ({
    keyid: typeof signature?.keyid === "string" ? signature.keyid : "",
    sig: fromBase64("signature", signature?.sig),
  }));
  return { payload: fromBase64("payload", envelope.payload), signatures };
}

/** A key that the envelope names can show that a signature is broken, but never whose it is. */
export function checkSignature({ payload, signatures }: Envelope, trusted: KeyObject | undefined): Signature {
  const [first] = signatures;
  if (!first && trusted) throw new BadBundle("a key was given, but the bundle is not signed");
  if (!first) return { state: "unsigned" };

  const signed = signedBytes(payload);
  if (trusted && signatures.some(({ sig }) => verify(null, signed, trusted, sig))) {
    return { state: "trusted", keyid: keyIdOf(trusted) };
  }
  for (const { keyid, sig } of signatures) {
    const named = keyNamedBy(keyid);
    if (named && !verify(null, signed, named, sig)) {
      throw new BadBundle("the signature does not match: the bundle was changed after it was signed");
    }
  }
  if (trusted) throw new BadBundle("the bundle has no signature made with the given key");
  return { state: "untrusted", keyid: first.keyid };
}

/** DSSE's pre-authentication encoding. */
function signedBytes(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);
}

/** Either alphabet, as DSSE requires. Buffer passes over what is not base64, so the result is encoded again to tell. */
function fromBase64(part: string, text: unknown): Buffer {
  const bytes = Buffer.from(typeof text === "string" ? text : "", "base64");
  const isSpeltIn = (alphabet: "base64" | "base64url"): boolean =>
    typeof text === "string" && text.replace(/==?$/, "") === bytes.toString(alphabet).replace(/==?$/, "");
  if (isSpeltIn("base64") || isSpeltIn("base64url")) return bytes;
  throw new BadBundle(`the envelope's ${part} is not base64`);
}
