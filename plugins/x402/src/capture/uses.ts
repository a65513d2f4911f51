import { digest } from "../wire/digest.js";
import type { Identity } from "../wire/identity.js";
import { type Loose, loose } from "../wire/values.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";

const MOST_WAITING = 1024;

/** An operation id for one use of a reusable payload, in the form of any other payment's. */
export function newUseId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}

/** Equal for uses that nothing on the wire tells apart. */
export function useKeyOf({ text }: Identity, signed: Loose): string {
  return digest(`${text} ${JSON.stringify([loose(signed.resource).url, loose(signed.accepted).amount])}`);
}

/**
 * A delegation or a voucher looks the same each time that it pays. So the step that first sees a use leaves it here,
 * and the next step, which has only a copy of the payload, takes it.
 */
export class WaitingUses<Use> {
  readonly #byKey = new Recent<Use[]>(MOST_IN_FLIGHT);

  leave(key: string, use: Use): void {
    this.#byKey.set(key, [...(this.#byKey.get(key) ?? []).slice(-MOST_WAITING), use]);
  }

  /** The newest, since an older one may have been abandoned. */
  take(key: string): Use | undefined {
    return this.#byKey.get(key)?.pop();
  }

  newest(key: string): Use | undefined {
    return this.#byKey.get(key)?.at(-1);
  }

  withdraw(key: string, use: Use): void {
    const others = this.#byKey.get(key)?.filter((waiting) => waiting !== use);
    if (others) this.#byKey.set(key, others);
  }
}
