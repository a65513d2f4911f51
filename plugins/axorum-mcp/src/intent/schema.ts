import { type IdPrefix, idPattern } from "../ids.js";

// Some MCP hosts reject `$schema`, `$ref` and unions, so these schemas are flat and every part has one `type`.
export type Schema = { type: string; description?: string; [keyword: string]: unknown };
export type ObjectSchema = Schema & { type: "object"; properties: Record<string, Schema>; required: string[] };

export interface TextRule {
  /** Completes "must be ...". */
  expected: string;
  /** The width of the signed integer that the text must fit. */
  bits?: number;
}

/** What each pattern means, kept beside the schemas so that they stay plain JSON Schema. */
export const TEXT_RULES: Map<string, TextRule> = new Map();

function patterned(pattern: string, rule: TextRule, description?: string): Schema {
  TEXT_RULES.set(pattern, rule);
  return { type: "string", pattern, ...(description && { description }) };
}

function id(prefix: IdPrefix, description?: string): Schema {
  const expected = `an id as the ledger gives it: ${prefix}_ and 26 lower-case letters and digits`;
  return patterned(idPattern(prefix), { expected }, description);
}

export function object(required: Record<string, Schema>, optional: Record<string, Schema> = {}): ObjectSchema {
  const properties = { ...required, ...optional };
  return { type: "object", properties, required: Object.keys(required), additionalProperties: false };
}

function list(items: Schema, description: string): Schema {
  return { type: "array", items, maxItems: 256, description };
}

function word(description?: string): Schema {
  return patterned("^[^\\s]{1,128}$", { expected: "one word of at most 128 characters" }, description);
}

function amount(pattern: string, kind: string): Schema {
  const example = 'as text, such as "50000" for 500.00 USD';
  const expected = `${kind} of minor units within 128 bits, ${example}, with no point, exponent, separator or leading zero`;
  return object({
    minor: patterned(
      pattern,
      { expected, bits: 128 },
      `Minor units: ${kind} ${example}. The scale depends on the currency: 1 USDC is "1000000".`,
    ),
    currency: patterned("^[A-Z][A-Z0-9]{1,15}$", { expected: "a code in capitals, such as USD" }, "Such as USD."),
  });
}

const signedAmount = amount("^(0|-?[1-9][0-9]{0,38})$", "a whole number");
const integer = patterned(
  "^(0|-?[1-9][0-9]{0,18})$",
  { expected: 'a whole number within 64 bits, as text, such as "3"', bits: 64 },
  "A whole number as text. Never money.",
);

const binding = object(
  {},
  {
    Text: { type: "string", maxLength: 1024 },
    Int: integer,
    Bool: { type: "boolean" },
    Amount: signedAmount,
    Party: id("party"),
    Role: { type: "string", maxLength: 128 },
    Tick: integer,
    Action: word(),
    SetRef: word(),
  },
);

const entry = object({
  account: id("acc"),
  side: { type: "string", enum: ["Debit", "Credit"] },
  amount: amount("^[1-9][0-9]{0,38}$", "a positive whole number"),
});

function usageMove(description: string): Schema {
  return { ...object({ usage: id("usage"), amount: signedAmount }), description };
}

/** The arguments of `submit_intent`, and the content of an intent file. */
export const INTENT_SCHEMA: ObjectSchema = object(
  {
    action: word("The action as the policy names it, such as post."),
    entries: list(
      entry,
      "The journal legs. Debits must equal credits in each currency. To pay, credit the account that the money " +
        "leaves and debit the one that it goes to. Empty for an intent that only moves usage.",
    ),
    justification: {
      ...patterned("[^\\s]", { expected: "text that says why" }, "Why, for an auditor. The ledger keeps its hash."),
      maxLength: 16384,
    },
  },
  {
    transaction: id("txn", "Only to retry: the id from the earlier result. Leave it out for a new intent."),
    new: {
      type: "boolean",
      description: "True only if you mean a second payment that is just like an earlier one. Never on a retry.",
    },
    bindings: {
      type: "object",
      additionalProperties: { ...binding, minProperties: 1, maxProperties: 1 },
      maxProperties: 64,
      description: 'The action\'s arguments by name, each with one type key, as in {"invoice": {"Text": "4471"}}.',
    },
    evidence: list(
      patterned("^[0-9a-f]{64}$", { expected: "a SHA-256 digest in 64 lower-case hex digits" }),
      "SHA-256 digests of supporting documents. Never invent one.",
    ),
    consume_usage: usageMove("You used this much of a metered resource. A negative amount corrects."),
    meter_usage: usageMove("This much has been measured. The total may not pass what was consumed."),
    bill_usage: usageMove("This much has been billed. The total may not pass what was metered."),
    fulfills: list(id("obl"), "The open obligations that this intent meets, from get_obligations."),
    rail: word("The payment rail, only if your operator names one."),
  },
);

export const NO_ARGUMENTS: ObjectSchema = object({});
export const TRANSACTION_ARGUMENT: ObjectSchema = object({ transaction: id("txn", "The id from a submission.") });
export const ACCOUNT_ARGUMENT: ObjectSchema = object({ account: id("acc", "An account that your party owns.") });
export const USAGE_ARGUMENT: ObjectSchema = object({ usage: id("usage", "A usage balance that your party owns.") });
