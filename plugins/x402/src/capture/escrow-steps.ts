import { type LifecycleStep, lifecycleStepOf } from "../wire/auth-capture.js";
import { safeAmount } from "../wire/redact.js";
import type { Subject } from "../wire/results.js";
import { holdsFirst } from "../wire/terms.js";
import type { Loose } from "../wire/values.js";
import { type Destination, perSink } from "./destination.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";

type Step = "hold" | "charge" | LifecycleStep;

const SUCCESS_TYPES: Record<Step, string> = {
  hold: "x402.escrow.ok",
  charge: "x402.settle.ok",
  capture: "x402.capture.ok",
  void: "x402.void.ok",
  refund: "x402.refund.ok",
};

/** What a partial capture left on hold. A void does not say how much it releases. */
const remaindersFor = perSink(() => new Recent<string>(MOST_IN_FLIGHT));

/** Tells which step of an `auth-capture` payment a settlement was, and how much it moved. */
export class EscrowSteps {
  readonly #subject: Subject;
  readonly #payload: Loose;
  readonly #remainders: Recent<string>;
  readonly #key: string;

  constructor(destination: Destination, subject: Subject, payload: Loose) {
    this.#subject = subject;
    this.#payload = payload;
    this.#remainders = remaindersFor(destination);
    this.#key = `${destination.role} ${subject.payment.id}`;
  }

  /** Each event's type, and the fields that it adds to the settlement's own. */
  eventsOf(hasSucceeded: boolean, settle: Loose, phase: unknown): [string, Loose][] {
    const name = this.#stepAt(phase);
    if (!name) return [];
    const { amount: signed } = this.#subject.terms.requirements ?? {};
    const { amount: asked, expectedCapturableAmount, expectedRefundableAmount } = this.#payload;
    const amount =
      name === "void" ? (this.#remainders.get(this.#key) ?? signed) : safeAmount(asked ?? settle.amount ?? signed);
    if (!hasSucceeded) {
      const isFirst = name === "hold" || name === "charge";
      return [[isFirst ? "x402.settle.failed" : "x402.escrow.failed", this.#fields(name, amount)]];
    }
    if (name === "refund") {
      return [[SUCCESS_TYPES.refund, this.#fields(name, amount, difference(expectedRefundableAmount, amount))]];
    }
    const events: [string, Loose][] = [[SUCCESS_TYPES[name], this.#fields(name, amount)]];
    if (name !== "capture") return events;

    const left = difference(expectedCapturableAmount ?? signed, amount);
    // A capture straight after the handler always releases the rest.
    const releasesRest = phase !== undefined || this.#payload.voidRemainder || this.#payload.voidAuthorizerSignature;
    if (left && !releasesRest) this.#remainders.set(this.#key, left);
    else if (left && left !== "0") events.push([SUCCESS_TYPES.void, this.#fields("void", left)]);
    return events;
  }

  /** Undefined where the SDK only repeats the hold's result, as it does when the capture is left for later. */
  #stepAt(phase: unknown): Step | undefined {
    const { terms } = this.#subject;
    const asked = lifecycleStepOf(this.#payload);
    if (asked) return asked;
    if (!holdsFirst(terms)) return "charge";
    if (phase === "cancel") return "void";
    if (phase !== "after-handler") return "hold";
    return terms.requirements?.capture_mode === "deferred" ? undefined : "capture";
  }

  #fields(name: Step, amount: string | undefined, left?: string): Loose {
    // Only the same step for the same amount makes up for one that failed.
    return { step: { name, amount, left, key: `${name} ${amount}`, payer: this.#subject.payment.payer } };
  }
}

function difference(total: unknown, part: unknown): string | undefined {
  const [left, right] = [safeAmount(total) ?? "", safeAmount(part) ?? ""];
  if (!/^\d+$/.test(left) || !/^\d+$/.test(right) || BigInt(left) < BigInt(right)) return undefined;
  return String(BigInt(left) - BigInt(right));
}
