import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { CommandError } from "@haia-trace/kit";
import { readLimited } from "./read-limited.js";

const PASSPHRASE_VARIABLE = "HAIA_TRACE_KEY_PASSPHRASE";
const LARGEST_KEY_FILE_MIB = 1;

export function readSigningKey(path: string): Promise<KeyObject> {
  // Given no passphrase at all, OpenSSL would ask for one on the terminal.
  const passphrase = process.env[PASSPHRASE_VARIABLE] ?? "";
  const advice = `\`openssl genpkey -algorithm ed25519 -out key.pem\` makes one. For an encrypted key, set ${PASSPHRASE_VARIABLE}.`;
  return readKey(path, "private", (key) => createPrivateKey({ key, passphrase }), advice);
}

export function readTrustedKey(path: string): Promise<KeyObject> {
  const advice = "The signer makes one with `openssl pkey -in key.pem -pubout`.";
  return readKey(path, "public", (key) => createPublicKey(key), advice);
}

async function readKey(
  path: string,
  kind: "private" | "public",
  parse: (pem: Buffer) => KeyObject,
  suggestion: string,
): Promise<KeyObject> {
  // The usual message for a missing file would print the key.
  if (path.includes("-----BEGIN")) {
    throw new CommandError("a key was given in place of a file name", {
      suggestion: "Save it to a file, and name that.",
    });
  }
  const pem = await readLimited(path, LARGEST_KEY_FILE_MIB);
  let key: KeyObject;
  try {
    key = parse(pem);
  } catch (cause) {
    throw new CommandError(`${path} cannot be read as a ${kind} key in PEM form (UTF-8 text)`, { suggestion, cause });
  }
  if (key.asymmetricKeyType === "ed25519") return key;
  throw new CommandError(`${path} holds a key of type ${key.asymmetricKeyType}, not Ed25519`, { suggestion });
}

/** The public key itself, as the one line between the markers of its PEM file. */
export function keyIdOf(key: KeyObject): string {
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  return publicKey.export({ type: "spki", format: "der" }).toString("base64");
}

/** Undefined for the id of a signature that another tool added. */
export function keyNamedBy(keyId: string): KeyObject | undefined {
  if (!/^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=$/.test(keyId)) return undefined;
  return createPublicKey({ key: Buffer.from(keyId, "base64"), type: "spki", format: "der" });
}
