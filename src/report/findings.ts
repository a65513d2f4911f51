import { counted } from "@haia-trace/kit";
import { distinct } from "./lists.js";
import { isBlank, type Payment } from "./payment.js";
import type { Payments } from "./payments.js";
import type { Period } from "./period.js";
import { Column, type Sighting } from "./receipt-table.js";
import { type Sum, sumOf, Totals } from "./totals.js";

/** The most pressing first. */
export const FINDING_WORDING = {
  paid_more_than_once: {
    tone: "bad",
    title: "Paid more than once",
    meaning: "One purchase was charged several times.",
  },
  maybe_paid_more_than_once: {
    tone: "warn",
    title: "Perhaps paid more than once",
    meaning: "A purchase was tried again, and the outcome of a try is unknown.",
  },
  violation: { tone: "bad", title: "Check violated", meaning: "The evidence breaks a rule of its template." },
  sides_disagree: { tone: "bad", title: "Sides disagree", meaning: "Receipts for one payment contradict each other." },
  unknown: {
    tone: "warn",
    title: "Outcome unknown",
    meaning: "The money may have moved, or still may. A retry may pay twice.",
  },
  paid_not_delivered: {
    tone: "bad",
    title: "Paid but not delivered",
    meaning: "The money moved, but a required stage is missing or a fault stands.",
  },
} as const;

export type FindingKind = keyof typeof FINDING_WORDING;
export const FINDING_KINDS = Object.keys(FINDING_WORDING) as FindingKind[];

export interface Finding {
  kind: FindingKind;
  detail: string;
  /** The payment that the finding is about. For a repeated purchase, the last one. */
  payment: Payment;
  /** The receipt to look at first. */
  sighting: Sighting;
  /** How many payments it is about. */
  count: number;
  /** The latest payments of a repeated purchase, oldest first. */
  repeats?: Payment[];
}

interface Purchase {
  purchaseId: string;
  ids: number[];
  /** How many of them are charged. The outcome of the rest is unknown. */
  charges: number;
}

const CHARGED: readonly Payment["state"][] = ["paid", "promised", "held"];
const MOST_SHORTFALLS = 3;
const MOST_STAKES = 2;
const MOST_REPEATS = 100;

/** What needs attention. Only ids are kept, as every payment may be among them. */
export class Findings {
  readonly #payments: Payments;
  readonly #found = new Map<FindingKind, (number | Purchase)[]>(FINDING_KINDS.map((kind) => [kind, []]));
  readonly #stakes = new Map<FindingKind, Totals>(FINDING_KINDS.map((kind) => [kind, new Totals()]));
  /** For each payment, a bit for each kind of finding that it is in. */
  readonly #marks: Uint8Array;

  /** A repeated purchase is found if any of its payments is in the period. */
  constructor(payments: Payments, period: Period) {
    this.#payments = payments;
    this.#marks = new Uint8Array(payments.table.size);
    const seen = new Set<string>();
    for (const rows of payments.table.sharing(Column.purchaseId)) {
      const ids = distinct(rows, (row) => payments.idOf(row));
      if (ids.length < 2) continue;
      // Each side may have its own id for the purchase.
      const key = ids
        .sort((left, right) => payments.startedAt(left) - payments.startedAt(right) || left - right)
        .join();
      if (!seen.has(key)) this.#addPurchase(payments.table.sighting(rows[0] as number).purchaseId ?? "", ids, period);
      seen.add(key);
    }
  }

  add(id: number, payment: Payment): void {
    const note = (kind: FindingKind): void => {
      this.#found.get(kind)?.push(id);
      this.#mark(kind, id, payment);
    };
    if (payment.sightings.some(({ hasViolation }) => hasViolation)) note("violation");
    if (payment.disagreement) note("sides_disagree");
    if (payment.state === "unknown") note("unknown");
    if (payment.state === "paid" && unfinished(payment).length > 0) note("paid_not_delivered");
  }

  count(kind: FindingKind): number {
    return this.#found.get(kind)?.length ?? 0;
  }

  /** The money that findings of a kind are about, unless it is in too many assets to say in a line. */
  stakeText(kind: FindingKind, textOf: (sum: Sum) => string): string {
    const totals = this.#stakes.get(kind)?.list() ?? [];
    return totals.length > MOST_STAKES ? "" : totals.map((total) => textOf(sumOf(total))).join(" and ");
  }

  /** The kinds that were found. */
  get kinds(): FindingKind[] {
    return FINDING_KINDS.filter((kind) => this.count(kind) > 0);
  }

  /** Bit `n` is set if the payment is in a finding of the kind `FINDING_KINDS[n]`. */
  marksOf(id: number): number {
    return this.#marks[id] as number;
  }

  /** Newest first. */
  *of(kind: FindingKind, most = Infinity): Generator<Finding, void> {
    const found = this.#found.get(kind) ?? [];
    for (const subject of found.slice(-most).reverse()) {
      yield typeof subject === "number"
        ? paymentFinding(kind, this.#payments.get(subject))
        : purchaseFinding(kind, subject, this.#payments);
    }
  }

  *all(): Generator<Finding, void> {
    for (const kind of FINDING_KINDS) yield* this.of(kind);
  }

  #addPurchase(purchaseId: string, tries: readonly number[], period: Period): void {
    const states = tries.map((id) => this.#payments.get(id).state);
    const ids = tries.filter((_, place) => states[place] === "unknown" || CHARGED.includes(states[place]));
    if (ids.length < 2 || !ids.some((id) => this.#payments.startedIn(id, period))) return;
    const charges = states.filter((state) => CHARGED.includes(state)).length;
    const kind = charges > 1 ? "paid_more_than_once" : "maybe_paid_more_than_once";
    this.#found.get(kind)?.push({ purchaseId, ids, charges });
    for (const id of ids) this.#mark(kind, id, this.#payments.get(id));
  }

  #mark(kind: FindingKind, id: number, payment: Payment): void {
    this.#marks[id] = this.marksOf(id) | (1 << FINDING_KINDS.indexOf(kind));
    // What is at stake is one sum for each asset, whatever the states.
    if (payment.state) this.#stakes.get(kind)?.add(payment, "unknown");
  }
}

/** A side whose story ends in a later run has an unfinished receipt in the earlier one, and that does not count. */
function unfinished({ sightings }: Payment): Sighting[] {
  const open = sightings.filter(({ isUnfinished }) => isUnfinished);
  if (open.length === 0 || sightings.length === 1) return open;
  const finished = new Set(sightings.filter(({ isFull }) => isFull).map(({ template }) => template));
  return open.filter((sighting) => !finished.has(sighting.template) && !isBlank(sighting));
}

function paymentFinding(kind: FindingKind, payment: Payment): Finding {
  const { sightings, disagreement } = payment;
  const causes =
    kind === "paid_not_delivered"
      ? unfinished(payment)
      : sightings.filter(({ hasViolation, isFull }) => (kind === "violation" ? hasViolation : !isFull));
  const shortfalls = distinct(causes, ({ template, shortfall }) => `${template}: ${shortfall}`);
  const why = shortfalls.slice(0, MOST_SHORTFALLS).join(" · ");
  const detail = (kind === "sides_disagree" ? disagreement : why || disagreement) ?? "no evidence decides it";
  return { kind, detail, payment, sighting: (causes[0] ?? sightings[0]) as Sighting, count: 1 };
}

function purchaseFinding(kind: FindingKind, { purchaseId, ids, charges }: Purchase, payments: Payments): Finding {
  const repeats = ids.slice(-MOST_REPEATS).map((id) => payments.get(id));
  const tries = [
    charges > 0 && counted(charges, "charge"),
    charges < ids.length && `${counted(ids.length - charges, "try", "tries")} of unknown outcome`,
  ];
  const payment = { ...(repeats.at(-1) as Payment), purchaseId };
  const detail = `${tries.filter(Boolean).join(" and ")} for the purchase ${purchaseId}`;
  return { kind, detail, payment, sighting: payment.sightings[0] as Sighting, count: ids.length, repeats };
}
