import type { MoneyState } from "@haia-trace/core";
import { formatDecimal, parseDecimal } from "@haia-trace/core/adapter";
import type { Glossary, ReceiptSummary, Unit } from "./contract.js";

/** Spent, then in doubt, then committed, then not spent. */
export const STATE_WORDING: Record<MoneyState, { label: string; retry: string }> = {
  paid: { label: "paid", retry: "Not safe: the money moved, so a retry pays again." },
  unknown: { label: "unknown", retry: "Not safe: the money may have moved, or still may, so a retry may pay twice." },
  promised: { label: "promised", retry: "Not safe: the payment was accepted and will be settled later." },
  held: { label: "held", retry: "Not safe: the money is locked in escrow." },
  refunded: { label: "refunded", retry: "The money moved and came back, so a retry is a new payment." },
  not_paid: { label: "not paid", retry: "Safe: the money did not move and no longer can." },
};

export interface FindingWording {
  title: string;
  meaning: string;
  tone: "bad" | "warn";
}

/** The most pressing first. A template may raise other kinds, which come after these. */
const FINDINGS: ReadonlyMap<string, FindingWording> = new Map(
  (
    [
      ["unrecorded_transfer", "bad", "Money left with no receipt", "The chain shows a transfer that nothing recorded."],
      ["paid_more_than_once", "bad", "Paid more than once", "One purchase was charged several times."],
      [
        "maybe_paid_more_than_once",
        "warn",
        "Perhaps paid more than once",
        "What looks like one purchase has several payments.",
      ],
      ["against_policy", "bad", "Paid against policy", "The policy forbade the payment, and it was made anyway."],
      ["over_permit", "bad", "Paid more than the permit", "The payment is larger than its permit allowed."],
      ["no_permit", "bad", "Paid without a permit", "A wallet that pays under permits paid without one."],
      ["violation", "bad", "Check violated", "The evidence breaks a rule of its template."],
      ["sides_disagree", "bad", "Sides disagree", "Receipts for one payment contradict each other."],
      ["unknown", "warn", "Outcome unknown", "The money may have moved, or still may. A retry may pay twice."],
      ["paid_not_delivered", "bad", "Paid but not delivered", "The money moved, and the delivery was seen to fail."],
      ["permit_unused", "warn", "Permit not used", "The ledger posted the payment, and the money did not move."],
    ] as const
  ).map(([kind, tone, title, meaning]) => [kind, { title, meaning, tone }]),
);

export const FINDING_KINDS: readonly string[] = [...FINDINGS.keys()];

export function findingWording(kind: string): FindingWording {
  const title = kind.charAt(0).toUpperCase() + kind.slice(1).replaceAll("_", " ");
  return FINDINGS.get(kind) ?? { title, meaning: "", tone: "warn" };
}

/** `0.01 test USDC` where a pack knows the asset, and raw units where none does: decimals are never guessed. */
export function amountText(amount: string | null | undefined, unit: Unit): string {
  const exact = parseDecimal(amount);
  if (!exact) return "amount unknown";
  if (unit.symbol !== undefined) return `${formatDecimal(exact, unit.decimals)} ${labelled(unit.symbol, unit)}`;
  return `${amount} ${labelled("units", unit)}${unit.asset === null ? "" : ` of ${unit.asset}`}`;
}

/** `test USDC on Base Sepolia`. */
export function unitText(unit: Unit, glossary: Pick<Glossary, "networkName">): string {
  const name = unit.symbol ?? unit.asset ?? `Unnamed asset${unit.template ? ` of ${unit.template}` : ""}`;
  return `${labelled(name, unit)}${unit.network === null ? "" : ` on ${glossary.networkName(unit.network)}`}`;
}

function labelled(name: string, { test }: Unit): string {
  return test && !name.startsWith("test ") ? `test ${name}` : name;
}

/** What keeps a receipt from being full, in a few words. */
export function shortfallOf({
  missing,
  faults,
  violations,
}: Pick<ReceiptSummary, "missing" | "faults" | "violations">): string {
  const parts = [
    violations && `violates ${violations.join(", ")}`,
    missing && `no ${missing.join(", ")}`,
    faults?.join(", "),
  ];
  return parts.filter(Boolean).join("; ");
}
