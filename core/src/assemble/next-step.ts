import { MONEY_FACTS, type NextStep, type OperationTemplate } from "../template/contract.js";
import { shellWord } from "../text.js";
import type { Receipt } from "./receipt.js";
import { fitsWitness } from "./witness.js";

type Subject = Pick<Receipt, "operation" | "money" | "events">;

export const PLACEHOLDERS: readonly string[] = ["operation", ...MONEY_FACTS];
const PLACEHOLDER = new RegExp(`\\{(${PLACEHOLDERS.join("|")})\\}`, "g");

/** What the template tells a person whose receipt is in this money state. */
export function nextStepOf(receipt: Subject, template: OperationTemplate): string | undefined {
  return receipt.money && fillNextStep(template.money?.next_steps?.[receipt.money.state], receipt);
}

/** Chooses among a step's wordings, and puts the receipt's values in place of `{operation}`, `{reference}` and the like. */
export function fillNextStep(step: NextStep | undefined, { operation, money, events }: Subject): string | undefined {
  const valueNamed = (name: string): string | undefined =>
    name === "operation" ? operation.operation_id : money?.[name as (typeof MONEY_FACTS)[number]];
  const text = Array.isArray(step)
    ? step.find(
        ({ when, text }) =>
          (!when || when.some((witness) => events.some((event) => fitsWitness(witness, event)))) &&
          [...text.matchAll(PLACEHOLDER)].every(([, name = ""]) => valueNamed(name)),
      )?.text
    : step;
  // Steps hold commands to copy, and a value may be a seller's.
  return text?.replace(PLACEHOLDER, (_, name: string) => shellWord(valueNamed(name) || name.toUpperCase()));
}
