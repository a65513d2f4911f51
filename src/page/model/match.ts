import type { Grouping } from "@haia-trace/book";
import type { Movement } from "@haia-trace/core";
import type { ParsedFilter } from "../../filters/parse.js";
import type { Narrowing } from "./address.js";
import type { FindingText, Row } from "./contract.js";
import { dayIn } from "./days.js";

type Test<Subject> = ((subject: Subject) => boolean) | false;

/** The book's filter, for where there is no book. It gives the row with the movements that pass, or nothing. */
export function matcher(filter: ParsedFilter, narrowing: Narrowing): (row: Row) => Row | undefined {
  const rowTests = testsOfRow(filter, narrowing).filter((test) => test !== false);
  const movementTests = testsOfMovement(filter, narrowing).filter((test) => test !== false);
  return (row) => {
    if (!rowTests.every((test) => test(row))) return undefined;
    if (movementTests.length === 0) return row;
    const movements = row.movements.filter((movement) => movementTests.every((test) => test(movement)));
    return movements.length > 0 ? { ...row, movements } : undefined;
  };
}

function testsOfRow(
  filter: ParsedFilter,
  { resource, template, reason, search, without = [] }: Narrowing,
): Test<Row>[] {
  const { direction, resourceHost, tags = {}, finding, test, asset, network } = filter;
  const directions = [direction].flat();
  const phrase = search !== undefined && !dayIn(search) && search.trim().toLowerCase();
  return [
    direction !== undefined && ((row) => directions.includes(row.direction)),
    test !== undefined && ((row) => row.unit.test === test),
    asset !== undefined && ((row) => isSame(row.unit.asset, asset)),
    network !== undefined && ((row) => row.unit.network === network),
    resourceHost !== undefined && ((row) => row.host === resourceHost),
    resource !== undefined && ((row) => row.resource === resource),
    template !== undefined && ((row) => factOf(row, "template") === template),
    (finding ?? reason) !== undefined && ((row) => row.findings.some(findingTest(finding, reason))),
    ...Object.entries(tags).map(
      ([name, value]): Test<Row> =>
        (row) =>
          factOf(row, `tag:${name}`) === value,
    ),
    ...without.map((fact): Test<Row> => !isParty(fact) && ((row) => factOf(row, fact) === null)),
    phrase !== false && ((row) => searchedTexts(row).some((text) => text?.toLowerCase().includes(phrase))),
  ];
}

function testsOfMovement(filter: ParsedFilter, { search, without = [] }: Narrowing): Test<Movement>[] {
  const { since, until, money, payee, payer } = filter;
  const states = [money].flat();
  const day = search === undefined ? undefined : dayIn(search);
  return [
    since !== undefined && (({ at }) => Date.parse(at) >= since),
    until !== undefined && (({ at }) => Date.parse(at) <= until),
    day !== undefined && (({ at }) => at.slice(0, 10).endsWith(day.ending)),
    money !== undefined && (({ state }) => states.includes(state)),
    payee !== undefined && ((movement) => isSame(movement.payee, payee)),
    payer !== undefined && ((movement) => isSame(movement.payer, payer)),
    ...without.map((fact): Test<Movement> => isParty(fact) && ((movement) => movement[fact] === undefined)),
  ];
}

export function findingTest(kind?: string, reason?: string): (finding: { kind: string; reason: string }) => boolean {
  return (finding) => finding.kind === (kind ?? finding.kind) && finding.reason === (reason ?? finding.reason);
}

export function groupKeyOf(row: Row, movement: Movement, by: Grouping): string | null {
  if (isParty(by)) return movement[by] ?? null;
  if (by === "hour" || by === "day" || by === "month") return movement.at.slice(0, TIME_KEY_LENGTH[by]);
  return factOf(row, by);
}

/** A period is named by the start of an ISO time. */
export const TIME_KEY_LENGTH = { hour: 13, day: 10, month: 7 } as const;

function factOf(row: Row, fact: string): string | null {
  if (fact === "host" || fact === "resource") return row[fact] ?? null;
  if (fact === "asset" || fact === "network") return row.unit[fact];
  if (fact === "template") return row.templates;
  const tag = fact.slice("tag:".length);
  return Object.hasOwn(row.tags, tag) ? (row.tags[tag] ?? null) : null;
}

export function isParty(fact: string): fact is "payee" | "payer" {
  return fact === "payee" || fact === "payer";
}

/** `0x` hex is the same in either case. */
export function identityOf(text: string): string {
  return /^0x[\da-f]+$/i.test(text) ? text.toLowerCase() : text;
}

function isSame(left: string | null | undefined, right: string): boolean {
  return typeof left === "string" && identityOf(left) === identityOf(right);
}

function searchedTexts(row: Row): (string | undefined)[] {
  return [
    row.resource,
    row.payment_id,
    row.purchase_id,
    ...[row, ...row.movements].flatMap(({ payee, payer, reference }) => [payee, payer, reference]),
    ...row.receipts.map(({ operation }) => operation),
    ...row.findings.flatMap(({ id, reason }) => [id, reason]),
    ...Object.values(row.tags),
  ];
}

/** A payment's findings, or with no payment the operation's. The open ones come first. */
export function findingsAbout(
  row: Row | undefined,
  operation: string,
  findings: readonly FindingText[],
): FindingText[] {
  const isAbout = (finding: FindingText): boolean =>
    row
      ? row.findings.some(({ id }) => id === finding.id) || finding.payments.some(({ id }) => id === row.id)
      : finding.operation === operation;
  return findings.filter(isAbout).sort((left, right) => Number(!!left.acknowledged) - Number(!!right.acknowledged));
}
