import type { Glossary } from "@haia-trace/book";
import { amountText, unitText } from "@haia-trace/book/wording";
import { alignColumns, CommandError, counted, ExitCode, paint, safeText } from "@haia-trace/kit";
import { type Audit, differenceOf, type Unrecorded, type Way } from "./audit.js";
import { isoTime } from "./bookmarks.js";

const MOST_TRANSFERS_SHOWN = 20;

export function auditsJson(audits: Audit[]): unknown {
  const wallets = audits.map((audit) => {
    const { holding, statement, moved, unrecorded } = audit;
    return {
      ...holding,
      opening: statement?.opening.balance?.toString() ?? null,
      closing: statement?.closing.balance?.toString() ?? null,
      in: statement ? String(moved.in.amount) : null,
      out: statement ? String(moved.out.amount) : null,
      opened_at: statement ? isoTime(statement.opening.time) : null,
      closed_at: statement ? isoTime(statement.closing.time) : null,
      difference: differenceOf(audit)?.toString() ?? null,
      not_checked: whyNotChecked(audit),
      unrecorded: unrecorded.map(({ direction, amount, counterparty = null, reference }) => ({
        direction,
        amount: String(amount),
        counterparty,
        reference,
      })),
    };
  });
  return { wallets };
}

function whyNotChecked(audit: Audit): string | undefined {
  if (differenceOf(audit) !== undefined) return undefined;
  return (
    audit.fault ?? "the endpoint does not keep a balance as old as the opening one; the next audit will be checked"
  );
}

export function auditLines(audit: Audit, glossary: Glossary): string[] {
  const { holding, unit, unrecorded } = audit;
  const transferRow = ({ direction, amount, counterparty = "an unknown party", reference }: Unrecorded): string[] => [
    amountText(String(amount), unit),
    `${direction === "out" ? "to" : "from"} ${safeText(counterparty)}`,
    `in ${reference}`,
  ];
  const outFirst = unrecorded.toSorted((left, right) => right.direction.localeCompare(left.direction));
  const hidden = unrecorded.length - MOST_TRANSFERS_SHOWN;
  return [
    `${paint("bold", holding.wallet)}, ${unitText(unit, glossary)}`,
    ...alignColumns(balanceRows(audit), "  "),
    `  ${verdictOf(audit)}`,
    ...(unrecorded.length > 0 ? ["  With no receipt:"] : []),
    ...alignColumns(outFirst.slice(0, MOST_TRANSFERS_SHOWN).map(transferRow), "    "),
    ...(hidden > 0 ? [`    and ${counted(hidden, "more", "more")}; --json lists them all`] : []),
  ];
}

function balanceRows({ statement, unit, moved, unrecorded }: Audit): string[][] {
  if (!statement) return [];
  const text = (amount: bigint | undefined): string =>
    amount === undefined ? "unknown" : amountText(String(amount), unit);
  const rowsOf = (way: Way, label: string): string[][] => {
    const without = unrecorded.filter(({ direction }) => direction === way);
    const amount = without.reduce((sum, transfer) => sum + transfer.amount, 0n);
    return [
      [
        `${label}, with receipts`,
        text(moved[way].amount - amount),
        counted(moved[way].count - without.length, "transfer"),
      ],
      [`${label}, with none`, text(amount), counted(without.length, "transfer")],
    ];
  };
  const { opening, closing } = statement;
  return [
    ["Opening balance", text(opening.balance), isoTime(opening.time).replace(".000", "")],
    ...rowsOf("in", "In"),
    ...rowsOf("out", "Out"),
    ["Closing balance", text(closing.balance), `${isoTime(closing.time).replace(".000", "")}, the last final block`],
  ];
}

function verdictOf(audit: Audit): string {
  const difference = differenceOf(audit);
  if (difference === undefined) return paint("yellow", `Not checked: ${whyNotChecked(audit)}.`);
  if (difference === 0n) return paint("green", "The sum agrees with the chain's balance.");
  const amount = amountText(String(difference < 0n ? -difference : difference), audit.unit);
  return paint(
    "red",
    `The sum is off: the wallet holds ${amount} ${difference < 0n ? "less" : "more"} than its transfers explain.`,
  );
}

/** Money that left with no receipt. */
export function leakIn(audits: Audit[]): CommandError | undefined {
  const count = audits.flatMap(({ unrecorded }) => unrecorded.filter(({ direction }) => direction === "out")).length;
  if (count === 0) return undefined;
  return new CommandError(`money left with no receipt, in ${counted(count, "transfer")}`, {
    exit: ExitCode.refused,
    suggestion: "If you cannot explain it, move the funds and replace the key. `haia-trace report` lists the findings.",
  });
}

/** Why the audits cannot be relied on, if they cannot. */
export function doubtIn(audits: Audit[]): CommandError | undefined {
  const off = audits.find((audit) => differenceOf(audit));
  if (off) {
    return new CommandError(`the transfers of ${off.holding.wallet} do not add up to its balance`, {
      exit: ExitCode.refused,
      suggestion: "The endpoint may have left some out. Run this again with another.",
    });
  }
  const failed = audits.find(({ fault }) => fault);
  if (!failed) return undefined;
  return new CommandError(`${failed.holding.wallet} could not be audited: ${failed.fault}`, {
    suggestion: "Run this again, use another endpoint, or start later with --since.",
  });
}
