export type Literal = string | number | boolean;

/** Describes the events that count as evidence of something. */
export interface Witness {
  /** An event type, or a prefix of types ending in `.*`. */
  event: string;
  role?: string;
  /** Dotted payload paths, each with the value or values that it must have, or must not. An absent one has none. */
  where?: Record<string, Literal | Literal[] | { not: Literal | Literal[] }>;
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
  /** An optional stage is required while one of `when` was observed and none of `unless`. */
  required_if?: { when: Witness[]; unless?: Witness[] };
  /** Any one of these confirms the stage. */
  match: Witness[];
  missing_explanation?: string;
}

/** Advice for a person. Of a list, the first entry that fits and whose placeholders all have values is given. */
export type NextStep = string | { when?: Witness[]; text: string }[];

/** How a standing fault or a broken check is put to a person. */
export interface Raises {
  /** The kind of finding that it raises. */
  finding?: string;
  next_step?: NextStep;
}

export interface TemplateException extends Witness, Raises {
  /** A later event that fits one of these ends the fault. */
  resolved_by?: Witness[];
  /** A payload path on which that later event must agree with the fault. */
  same?: string;
  /** The finding is raised only while the payment is in one of these states. */
  while?: MoneyState[];
}

export interface CheckKinds {
  same: FieldValue[];
  at_most: { value: FieldValue | Sum; limit: FieldValue | Sum | { max: FieldValue[] } | string | number };
  balance: { in: FieldValue[]; out: FieldValue[] };
  covered: { in: FieldValue[]; out: FieldValue[]; per: string[] };
  /** With `from`, the numbers must also start there. */
  consecutive: FieldValue & { from?: number };
  once: Witness | FieldValue;
  before: { first: Witness; then: Witness; within_seconds?: number };
}

/** Has exactly one of the kinds. */
export interface TemplateCheck extends Partial<CheckKinds>, Raises {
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

/** A value that is written as the first observation of `spelt_as` that compares equal to it, such as hex in another case. */
export interface SpeltValue extends FieldValue {
  spelt_as?: FieldValue[];
}

export type FactSource = SpeltValue | (Sum & { minus?: FieldValue[] }) | { only: FieldValue[] } | { constant: string };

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

/** Whose money it is, to the side that a template speaks for. */
export const SIDE_DIRECTIONS = ["out", "in", "relayed"] as const;
export type SideDirection = (typeof SIDE_DIRECTIONS)[number];

/** Each event that fits moves the amount in its `field`. The parties and the reference are payload paths too. */
export interface MovementRule extends FieldValue {
  state: MoneyState;
  payer?: string;
  payee?: string;
  reference?: string;
  /** Always, or only for an event whose payload has these values. */
  verified?: boolean | Witness["where"];
  /** The amount is taken out of earlier movements in this state. */
  from?: MoneyState;
  /** A payload path on which those earlier movements must agree with this one. */
  same?: string;
  /** Once one of these is observed, later movements may supply the amount too, as when a debt is repaid. */
  or_later?: Witness[];
}

/** The check that is broken when a movement takes out more than went in before it. Money rules may name it. */
export const MOVEMENTS_CHECK = "movements-covered";

/** Tells when two payments with no `purchase_id` were for one thing. */
export interface RepeatRule {
  /** They agree on all of these, and each has them all. */
  same: FieldValue[];
  within_seconds?: number;
  /** The earlier one got what it paid for, so one that starts afterwards is a new purchase. */
  served?: Witness[];
  /** The later one was meant. */
  unless?: Witness[];
}

export interface TemplateMoney extends Partial<Record<MoneyFact, FactSource[]>> {
  states: MoneyRule[];
  direction?: SideDirection | { is: SideDirection; when: Witness[] }[];
  /** With `one`, or until an event fits a rule, the money as a whole is the one movement. */
  movements?: "one" | MovementRule[];
  repeats?: RepeatRule;
  /** What to tell a person whose receipt is in a state. */
  next_steps?: Partial<Record<MoneyState, NextStep>>;
}

/** Tells when events with different ids report one fact. Only the earliest report is evidence. */
export interface CopyRule extends Witness {
  /** Payload paths on which events of one type agree, or which they both lack. */
  same: string[];
  /**
   * Paths that tell like facts apart, one for each way of reporting them. An event goes by the first that it has, or
   * else by its id. There are as many facts as any one way shows.
   */
  apart_by?: string[];
}

/** The expected shape of an operation, as data. */
export interface OperationTemplate {
  template: string;
  version: number;
  description?: string;
  /** `build` uses the template unasked for an operation with an event that fits one of these. */
  applies_to?: Witness[];
  /** Regular expressions. An operation whose whole id fits one is the same operation in every run. */
  global_ids?: string[];
  copies?: CopyRule[];
  stages: TemplateStage[];
  exceptions?: (string | TemplateException)[];
  checks?: TemplateCheck[];
  money?: TemplateMoney;
}
