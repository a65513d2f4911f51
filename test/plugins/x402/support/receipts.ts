import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assembleReceipts, compileTemplate, type Receipt, type TraceEvent } from "haia-trace";
import { parse } from "yaml";
import { ROOT } from "../../../support/folders.js";

export const SIDES = ["buyer", "seller", "facilitator"] as const;
export type Side = (typeof SIDES)[number];

const templateOf = (side: Side) =>
  compileTemplate(parse(readFileSync(join(ROOT, `plugins/x402/templates/x402-${side}.yaml`), "utf8")));
const templates = Object.fromEntries(SIDES.map((side) => [side, templateOf(side)]));

export function receiptsOf(side: Side, events: Iterable<TraceEvent>) {
  return assembleReceipts(events, templates[side]).receipts;
}

/** Such as "partial paid verified". */
export function verdictOf({ completeness, money }: Receipt) {
  return `${completeness} ${money?.state}${money?.verified ? " verified" : ""}`;
}

export const faultsOf = ({ exceptions }: Receipt) =>
  exceptions.filter((fault) => !fault.resolved_by).map((fault) => fault.event_type);
export const violationsOf = ({ violations = [] }: Receipt) => violations.map(({ check }) => check);

/** A writer that keeps events as a file would. */
export function memoryWriter() {
  const events: TraceEvent[] = [];
  return {
    events,
    write: (event: TraceEvent) => events.push(JSON.parse(JSON.stringify(event))) > 0,
    close() {},
    types: () => events.filter(({ context_id }) => context_id).map(({ event_type }) => event_type.replace("x402.", "")),
    receipts: (side: Side) => receiptsOf(side, events),
    verdicts: (side: Side) => receiptsOf(side, events).map(verdictOf),
  };
}
