import { type Money, type MoneyState, type Movement, movementsOf } from "@haia-trace/core";

/** A standing fault or a broken check that a person should see. */
export interface Concern {
  kind: string;
  reason: string;
  detail: string;
  at: number;
  nextStep?: string;
  /** It is a finding only while the payment is in one of these states. */
  states?: readonly MoneyState[];
}

/** What is only there when something is unusual. */
export interface SideNotes {
  missing?: string[];
  faults?: string[];
  violations?: string[];
  concerns?: Concern[];
  /** Why the money is unknown, and what to do about it. */
  doubt?: { reason: string; nextStep?: string };
  /** A later payment that looks like an earlier one was meant. */
  isMeant?: boolean;
  /** No `applies_to` chose the template: a run was built with its name. */
  isNamed?: boolean;
  /** It is shown, but another template speaks for the operation in totals. */
  isAside?: boolean;
  /** Of an operation that no template claims, how many events it has of each type. */
  types?: [type: string, count: number][];
}

/** One template's word on one operation: all that the book keeps of a receipt. */
export interface Side {
  id: number;
  operation: number;
  /** The lowest id among the sides of its payment. */
  payment: number;
  /** `null` marks an operation that no template claims. */
  template: number | null;
  /** The operation's id. */
  name: string;
  runs: number[];
  isFull: boolean;
  /** Nothing links it to another side. */
  isLoose: boolean;
  startedAt: number;
  endedAt: number;
  seq: number;
  /** It has `movements` only where they say more than the money as a whole. */
  money?: Omit<Money, "events">;
  tags?: Record<string, string>;
  notes?: SideNotes;
  repeatKey?: number;
  servedAt?: number;
}

export const NO_URGENCY = 4;

/** Lower is more pressing: a broken check, then money in doubt, then money gone with something missing. */
export function urgencyOf({ isFull, money, notes }: Side): number {
  if (notes?.violations && notes.concerns) return 0;
  if (money?.state === "unknown") return 1;
  if (isFull) return NO_URGENCY;
  return money?.state === "not_paid" ? 3 : 2;
}

export function movementsOfSide({ money, startedAt }: Pick<Side, "money" | "startedAt">): Movement[] {
  return movementsOf({ money, events: [{ occurred_at: isoTime(startedAt) }] });
}

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}
