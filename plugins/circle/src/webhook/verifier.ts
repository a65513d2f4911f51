import { TraceError } from "@haia-trace/core";
import type { RawBody } from "../normalize/envelope.js";
import { decodeBase64, toRawSignature } from "./signature.js";

/** Gives a key as base64 SPKI, or null if there is no such key. It throws if it cannot tell. */
export type KeyResolver = (keyId: string) => string | null | Promise<string | null>;

export interface Verifier {
  /** Whether the key signed these bytes. Rejects if the key could not be looked up. */
  verify(rawBody: RawBody, signature: string, keyId: string): Promise<boolean>;
}

type PublicKey = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

const MOST_KEYS = 64;
const WINDOW_SECONDS = 10;
const MOST_FRUITLESS_LOOKUPS = 10;
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export function createVerifier({ resolveKey }: { resolveKey: KeyResolver }): Verifier {
  if (typeof resolveKey !== "function") {
    throw new TypeError("createVerifier needs resolveKey, such as createCircleKeyResolver({ apiKey })");
  }
  const keys = new KeyCache(resolveKey);
  return {
    async verify(rawBody, signature, keyId) {
      const rawSignature = toRawSignature(signature);
      const key = rawSignature && (await keys.find(keyId));
      if (!rawSignature || !key) return false;
      const bytes = typeof rawBody === "string" ? new TextEncoder().encode(rawBody) : rawBody;
      return crypto.subtle.verify(ECDSA, key, rawSignature, bytes);
    },
  };
}

/** Anyone can send a key id, so lookups that find no key are rationed. Keys already found are never affected. */
class KeyCache {
  readonly #resolveKey: KeyResolver;
  readonly #known = new Map<string, PublicKey>();
  #window = newWindow();

  constructor(resolveKey: KeyResolver) {
    this.#resolveKey = resolveKey;
  }

  find(keyId: string): PublicKey | Promise<PublicKey | undefined> {
    return this.#known.get(keyId) ?? this.#lookUpOnce(keyId);
  }

  #lookUpOnce(keyId: string): Promise<PublicKey | undefined> {
    // The clock can be set back.
    if (Math.abs(Date.now() - this.#window.openedAt) >= WINDOW_SECONDS * 1000) this.#window = newWindow();
    const window = this.#window;
    const shared = window.lookups.get(keyId);
    if (shared) return shared;
    if (window.fruitless >= MOST_FRUITLESS_LOOKUPS) {
      throw new TraceError("over_limit", `too many key lookups found no key; they resume within ${WINDOW_SECONDS} s`);
    }

    window.fruitless++;
    const lookup = this.#lookUp(keyId);
    window.lookups.set(keyId, lookup);
    lookup.then(
      (key) => {
        if (!key) return;
        window.fruitless--;
        window.lookups.delete(keyId);
      },
      () => window.lookups.delete(keyId),
    );
    return lookup;
  }

  async #lookUp(keyId: string): Promise<PublicKey | undefined> {
    const spki = await this.#resolveKey(keyId);
    if (!spki) return undefined;
    const key = await importPublicKey(spki);
    if (this.#known.size >= MOST_KEYS) this.#known.delete(this.#known.keys().next().value as string);
    this.#known.set(keyId, key);
    return key;
  }
}

interface LookupWindow {
  openedAt: number;
  /** A lookup counts until it finds a key. */
  fruitless: number;
  /** Those under way, and those that found no key. */
  lookups: Map<string, Promise<PublicKey | undefined>>;
}

function newWindow(): LookupWindow {
  return { openedAt: Date.now(), fruitless: 0, lookups: new Map() };
}

export async function importPublicKey(spki: string): Promise<PublicKey> {
  try {
    return await crypto.subtle.importKey("spki", decodeBase64(spki), ECDSA, false, ["verify"]);
  } catch (cause) {
    throw new TraceError("invalid_option", "the key is not an ECDSA P-256 public key in base64 SPKI", { cause });
  }
}
