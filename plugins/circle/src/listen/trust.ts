import { createPublicKey } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { CommandError } from "@haia-trace/kit";
import { loadTestKey } from "../trigger/test-key.js";
import type { WebhookHandlerOptions } from "../webhook/handler.js";
import { createCircleKeyResolver, publicKeyIn } from "../webhook/key-resolver.js";
import { createVerifier, importPublicKey, type Verifier } from "../webhook/verifier.js";

export interface TrustOptions {
  dir: string;
  /** Keys in base64, or files that hold them. They take the place of the API. */
  publicKeys: readonly string[];
  apiKey: string | undefined;
  apiUrl: string;
  cpn: boolean;
  trustTestKey: boolean;
}

export interface Trust extends Pick<WebhookHandlerOptions, "verifier" | "testVerifier"> {
  /** Where Circle's keys come from, in words. Undefined if only the test key is trusted. */
  circleKeys: string | undefined;
}

const LARGEST_KEY_FILE = 64 * 1024;
const KEY_ADVICE =
  "Give Circle's publicKey in base64, or a UTF-8 file with it as base64, PEM or the API's JSON answer.";

export async function chooseTrust(options: TrustOptions): Promise<Trust> {
  const { publicKeys, apiKey, apiUrl: baseUrl, cpn, trustTestKey } = options;
  const testKey = trustTestKey ? createPublicKey(loadTestKey(options.dir)) : undefined;
  const testVerifier = testKey && pinnedTo([testKey.export({ type: "spki", format: "der" }).toString("base64")]);
  if (publicKeys.length > 0) {
    const verifier = pinnedTo(await Promise.all(publicKeys.map(readPublicKey)));
    return { verifier, testVerifier, circleKeys: "--public-key" };
  }
  if (apiKey) {
    const verifier = createVerifier({ resolveKey: createCircleKeyResolver({ apiKey, baseUrl, cpn }) });
    return { verifier, testVerifier, circleKeys: new URL(baseUrl).origin };
  }
  if (testVerifier) return { verifier: pinnedTo([]), testVerifier, circleKeys: undefined };
  throw new CommandError("there is no key to verify deliveries with", {
    suggestion: "Set CIRCLE_API_KEY or give --public-key. To try it with no Circle account, give --trust-test-key.",
  });
}

/** Accepts a signature by any of these keys, whatever key id comes with it. */
function pinnedTo(keys: readonly string[]): Verifier {
  const byKey = createVerifier({ resolveKey: (key) => key });
  return {
    async verify(rawBody, signature) {
      for (const key of keys) if (await byKey.verify(rawBody, signature, key)) return true;
      return false;
    },
  };
}

async function readPublicKey(keyOrPath: string): Promise<string> {
  const isFile = existsSync(keyOrPath);
  const isTooLarge = isFile && statSync(keyOrPath).size > LARGEST_KEY_FILE;
  const text = (isFile && !isTooLarge ? readFileSync(keyOrPath, "utf8") : keyOrPath).trim();
  const spki = (publicKeyIn(text) ?? text).replace(/-----(?:BEGIN|END) PUBLIC KEY-----|\s/g, "");
  // Web Crypto would read the first of two keys and pass over the rest.
  const isOneKey = spki.length <= 124;
  if (isOneKey && (await importPublicKey(spki).catch(() => undefined))) return spki;
  // The value is not shown, in case it is a secret given by mistake.
  const problem = isFile ? `${keyOrPath} does not hold exactly one` : "--public-key is neither a file nor an";
  throw new CommandError(`${problem} ECDSA P-256 public key`, { suggestion: KEY_ADVICE });
}
