import type { Intent } from "../intent/contract.js";
import { withoutTokens } from "../redact.js";

const MOST_KEPT = 1000;
const LONGEST = 160;

/** The start of each justification that this server sent. The record has only hashes, which a model cannot read. */
export class Reminders {
  readonly #texts = new Map<string, string>();

  note(transaction: string, { justification }: Intent): void {
    if (this.#texts.has(transaction)) return;
    const text = withoutTokens(justification);
    this.#texts.set(transaction, text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);
    if (this.#texts.size > MOST_KEPT) this.#texts.delete(this.#texts.keys().next().value as string);
  }

  of(transaction: string): string | undefined {
    return this.#texts.get(transaction);
  }
}
