import type { Finding } from "@haia-trace/book";
import { amountText, findingWording } from "@haia-trace/book/wording";
import { counted, safeText, withCommas } from "@haia-trace/core/text";
import { findingJson } from "../../report/json.js";

/** A finding, as much as is kept of it between the alert that opens it and the one that closes it. */
export interface Announced {
  id: string;
  kind: string;
  /** Only for those that were described in full. */
  line: string | null;
}

export interface News {
  opened: Announced[];
  /** The most pressing of `opened`. */
  described: Finding[];
  closed: Announced[];
}

export const MOST_DESCRIBED = 100;
const MOST_LISTED = 10_000;
const MOST_LINES = 5;
const MOST_KINDS = 8;

export function alertBody({ opened, described, closed }: News): string {
  const describedIds = new Set(described.map(({ id }) => id));
  const brief =
    (status: string) =>
    ({ id, kind }: Announced): object => ({ id, kind, status });
  const findings = [
    ...described.map((finding) => ({ ...findingJson(finding), status: "open" })),
    ...opened.filter(({ id }) => !describedIds.has(id)).map(brief("open")),
    ...closed.map(brief("closed")),
  ];
  const openLines = described.map((finding) => `${lineOf(finding)}\n    ${inert(finding.next_step, 400)}`);
  const closedLines = closed.flatMap(({ line }) => line ?? []);
  const text = [...section(opened, "opened", openLines), ...section(closed, "closed", closedLines)].join("\n");
  return JSON.stringify({ text, findings: findings.slice(0, MOST_LISTED) });
}

function section(findings: Announced[], verb: string, lines: string[]): string[] {
  if (findings.length === 0) return [];
  const counts = new Map<string, number>();
  for (const { kind } of findings) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const kinds = [...counts].slice(0, MOST_KINDS).map(([kind, count]) => `${withCommas(count)} ${inert(kind, 60)}`);
  const shown = lines.slice(0, MOST_LINES).map((line) => `• ${line}`);
  const rest = findings.length - shown.length;
  return [
    `haia-trace: ${counted(findings.length, "finding")} ${verb} (${kinds.join(", ")})`,
    ...shown,
    ...(rest > 0 && shown.length > 0 ? [`and ${withCommas(rest)} more`] : []),
  ];
}

export function lineOf({ id, kind, reason, detail, payment }: Finding): string {
  const party = payment?.direction === "in" ? payment.payer && `from ${payment.payer}` : payeeOf(payment);
  const amount = payment?.amount === undefined ? undefined : amountText(payment.amount, payment);
  const facts = [[amount, party].filter(Boolean).join(" "), payment ? reason : detail].filter(Boolean);
  return `${inert(findingWording(kind).title, 80)}: ${facts.map((fact) => inert(fact, 300)).join("; ")} (${id})`;
}

function payeeOf(payment: Finding["payment"]): string | undefined {
  const payee = payment?.host ?? payment?.payee;
  return payee && `to ${payee}`;
}

/** Text that a chat program shows as it is. They make links of bare host names too, and mentions of a bare `@`. */
function inert(text: string, longest: number): string {
  return safeText(text, longest)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("@", "＠")
    .replaceAll("#", "＃")
    .replaceAll("](", "] (")
    .replaceAll("://", "[:]//")
    .replace(/\b(mailto|tel|sms):/gi, "$1[:]")
    .replace(/(?<=\S)[.。．｡](?=\p{L})|(?<=\d\.\d{1,3})\.(?=\d)/gu, "[.]");
}
