export type Literal = string | number | boolean;

/** Describes the events that count as evidence of something. */
export interface Witness {
  /** An event type, or a prefix of types ending in `.*`. */
  event: string;
  role?: string;
  /** Dotted payload paths, each with the value or values that it must have. */
  where?: Record<string, Literal | Literal[]>;
}

/** A payload field of the events that fit a witness. */
export interface FieldValue extends Witness {
  field: string;
}

/** The total of every observation of some values. */
export interface Sum {
  sum: FieldValue[];
}

export interface TemplateStage {
  id: string;
  description?: string;
  required: boolean;
  /** Any one of these confirms the stage. */
  match: Witness[];
  missing_explanation?: string;
}

export interface TemplateException extends Witness {
  /** A later event that fits one of these ends the fault. */
  resolved_by?: Witness[];
}

export interface CheckKinds {
  same: FieldValue[];
  at_most: { value: FieldValue | Sum; limit: FieldValue | Sum | string | number };
  balance: { in: FieldValue[]; out: FieldValue[] };
  covered: { in: FieldValue[]; out: FieldValue[]; per: string[] };
  consecutive: FieldValue;
  once: Witness | FieldValue;
  before: { first: Witness; then: Witness; within_seconds?: number };
}

/** Has exactly one of the kinds. */
export interface TemplateCheck extends Partial<CheckKinds> {
  id: string;
  explanation?: string;
}

export const MONEY_STATES = ["paid", "not_paid", "unknown", "promised", "held", "refunded"] as const;
export type MoneyState = (typeof MONEY_STATES)[number];

export const MONEY_FACTS = [
  "amount",
  "asset",
  "network",
  "payer",
  "payee",
  "reference",
  "resource",
  "payment_id",
  "purchase_id",
  "part_of",
] as const;
export type MoneyFact = (typeof MONEY_FACTS)[number];

export type FactSource = FieldValue | (Sum & { minus?: FieldValue[] }) | { only: FieldValue[] } | { constant: string };

/** Fits when every condition that it has is met. */
export interface MoneyRule {
  state: MoneyState;
  /** The witness is independent of the other party. */
  verified?: boolean;
  /** Any one of these was observed. */
  when?: Witness[];
  /** Each of these was observed. */
  when_all?: Witness[];
  /** None of these was observed. */
  unless?: Witness[];
  /** Each of these checks holds. */
  holds?: string[];
  /** Any one of these checks is broken. */
  broken?: string[];
  /** The amount that is in this state, if it is not the money's whole amount. */
  amount?: FactSource[];
  /** Who that amount is for, if not the money's payee. */
  payee?: FactSource[];
}

export interface TemplateMoney extends Partial<Record<MoneyFact, FactSource[]>> {
  states: MoneyRule[];
  /** What to tell a person whose receipt is in a state. */
  next_steps?: Partial<Record<MoneyState, string>>;
}

/** The expected shape of an operation, as data. */
export interface OperationTemplate {
  template: string;
  version: number;
  description?: string;
  /** `build` uses the template unasked for an operation with an event that fits one of these. */
  applies_to?: Witness[];
  stages: TemplateStage[];
  exceptions?: (string | TemplateException)[];
  checks?: TemplateCheck[];
  money?: TemplateMoney;
}
