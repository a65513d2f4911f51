import {
  fillNextStep,
  type Money,
  type MoneyState,
  nextStepOf,
  type OperationTemplate,
  type Receipt,
  type RepeatRule,
  type TraceEvent,
  type Witness,
} from "@haia-trace/core";
import { compareText, comparisonKey, fitsWitness, isRecord, payloadReader } from "@haia-trace/core/internal";
import { groupBy, hashText } from "../keys.js";
import type { Rules } from "./rules.js";
import type { Concern, Side, SideNotes } from "./side.js";

/** An operation's events, once each and in the total order. */
export interface Operation {
  name: string;
  events: TraceEvent[];
  /** Each run that holds some of them, with the templates that it was built with by name. */
  runs: { run: number; events: readonly TraceEvent[]; named: readonly number[] }[];
  /** The id of an event that was left out, because a different one has it too. */
  clash?: string;
}

const CHARGED: readonly MoneyState[] = ["paid", "promised"];
const LONGEST_REASON = 200;

/** A side for each template that claims the operation or was named for it. The caller numbers them. */
export function judgeOperation(operation: Operation, rules: Rules): Side[] {
  const claims = operation.runs.map(({ events }) => rules.claimants(events));
  const claimed = claims.reduce(union);
  const templates = operation.runs.reduce((all, { named }) => union(all, named), claimed);
  templates.sort((left, right) => compareText(rules.template(left).name, rules.template(right).name));
  const sides = templates.map((id) => {
    // A run that only adds evidence, such as the chain's, belongs with every side.
    const runs = operation.runs.filter(
      ({ named }, at) =>
        named.includes(id) || claims[at]?.includes(id) || (claims[at]?.length === 0 && claimed.includes(id)),
    );
    const side = judgeSide(operation, id, rules);
    side.runs = runs.map(({ run }) => run);
    if (!claimed.includes(id)) side.notes = { ...side.notes, isNamed: true, isAside: claimed.length > 0 || undefined };
    return side;
  });
  if (claimed.length > 0) return sides;
  const types = [...groupBy(operation.events, ({ event_type }) => event_type)];
  const notes: SideNotes = {
    types: types.map(([type, { length }]) => [type, length]),
    isAside: sides.length > 0 || undefined,
  };
  return [...sides, { ...blankSide(operation, null), runs: operation.runs.map(({ run }) => run), notes }];
}

function union(some: number[], more: readonly number[]): number[] {
  return more.length === 0 ? some : [...new Set([...some, ...more])];
}

export function assemble(
  { name, events }: Pick<Operation, "name" | "events">,
  template: number,
  rules: Rules,
): Receipt {
  const compiled = rules.compiled(template);
  const evidence = compiled.begin();
  for (const event of events) evidence.add(event);
  return Object.assign(compiled.judge(evidence, { operation_id: name }), { events });
}

function blankSide({ name, events }: Operation, template: number | null): Side {
  const [first, last] = [events[0] as TraceEvent, events.at(-1) as TraceEvent];
  const [startedAt, endedAt] = [Date.parse(first.occurred_at), Date.parse(last.occurred_at)];
  return {
    id: 0,
    operation: 0,
    payment: 0,
    template,
    name,
    runs: [],
    isFull: false,
    isLoose: false,
    startedAt,
    endedAt,
    seq: first.seq,
  };
}

function judgeSide(operation: Operation, id: number, rules: Rules): Side {
  const { source: template, claims } = rules.compiled(id);
  const receipt = assemble(operation, id, rules);
  const side = blankSide(operation, id);
  side.isFull = receipt.completeness === "full";
  side.tags = tagsOf(operation.events, claims);
  if (receipt.money) {
    // The receipt is not kept, so its money is trimmed in place.
    const money: Partial<Money> = receipt.money;
    money.events = undefined;
    if (template.money?.movements === "one") money.movements = undefined;
    side.money = receipt.money;
  }
  if (!side.isFull || receipt.money?.state === "unknown" || operation.clash) {
    side.notes = notesOf(receipt, template, rules, operation.clash);
  }
  if (template.money?.repeats && receipt.money?.purchase_id === undefined)
    noteRepeat(side, template.money.repeats, operation.events);
  return side;
}

/** The side's own tags outrank those that another side gave the operation. */
function tagsOf(events: readonly TraceEvent[], isOwn: (event: TraceEvent) => boolean): Side["tags"] {
  const tagged = events.filter(({ payload }) => isRecord(payload.tags));
  if (tagged.length === 0) return undefined;
  const tags = new Map<string, string>();
  for (const { payload } of [...tagged.filter(isOwn), ...tagged]) {
    for (const [name, value] of Object.entries(payload.tags as object)) {
      if (typeof value === "string" && !tags.has(name)) tags.set(name, value);
    }
  }
  return tags.size > 0 ? Object.fromEntries([...tags].sort()) : undefined;
}

function notesOf(
  receipt: Receipt,
  template: OperationTemplate,
  { glossary }: Rules,
  clash: string | undefined,
): SideNotes {
  const byId = new Map(receipt.events.map((event) => [event.event_id, event]));
  const faults = receipt.exceptions
    .filter(({ resolved_by }) => !resolved_by)
    .map(({ event_id }) => byId.get(event_id) as TraceEvent);
  const meaningOf = ({ event_type }: TraceEvent): string =>
    glossary.meaningOf(event_type)?.replace(/\.$/, "") ?? event_type;
  const reasonOf = (events: readonly TraceEvent[]): string | undefined =>
    (events.flatMap(glossary.reasonsOf)[0] ?? (events[0] && meaningOf(events[0])))?.slice(0, LONGEST_REASON);
  const timeOf = (event: TraceEvent | undefined): number =>
    Date.parse((event ?? (receipt.events[0] as TraceEvent)).occurred_at);

  const concerns: Concern[] = [];
  for (const rule of template.exceptions ?? []) {
    if (typeof rule === "string" || !rule.finding || rule.finding === "none") continue;
    // As in the assembler, a fault that names no role is every side's.
    const raised = faults.filter((fault) => fitsWitness(rule, { ...fault, role: fault.role ?? rule.role }));
    if (!raised[0]) continue;
    concerns.push({
      kind: rule.finding,
      reason: reasonOf(raised) as string,
      detail: [meaningOf(raised[0]), glossary.reasonsOf(raised[0]).join(", ")].filter(Boolean).join(": "),
      at: timeOf(raised[0]),
      nextStep: fillNextStep(rule.next_step, receipt),
      states: rule.while ?? (rule.finding === "paid_not_delivered" ? CHARGED : undefined),
    });
  }
  for (const { check, why, events } of receipt.violations ?? []) {
    const { finding = "violation", next_step } = template.checks?.find(({ id }) => id === check) ?? {};
    if (finding === "none") continue;
    const at = timeOf(byId.get(events.at(-1) ?? ""));
    concerns.push({
      kind: finding,
      reason: why,
      detail: `${why} (${check})`,
      at,
      nextStep: fillNextStep(next_step, receipt),
    });
  }
  if (clash) {
    const reason = "two different events have one id";
    concerns.push({
      kind: "sides_disagree",
      reason,
      detail: `${reason}, ${clash}; the first counts`,
      at: timeOf(byId.get(clash)),
    });
  }

  const [gap] = receipt.missing;
  const reason =
    reasonOf(faults) ??
    gap?.why ??
    (gap && `no ${gap.stage}`) ??
    receipt.violations?.[0]?.why ??
    "no evidence decides it";
  return {
    missing: unlessEmpty(receipt.missing.map(({ stage }) => stage)),
    faults: unlessEmpty([...new Set(faults.map(({ event_type }) => event_type))]),
    violations: unlessEmpty(receipt.violations?.map(({ check }) => check) ?? []),
    concerns: unlessEmpty(concerns),
    doubt: receipt.money?.state === "unknown" ? { reason, nextStep: nextStepOf(receipt, template) } : undefined,
  };
}

function noteRepeat(side: Side, { same, served = [], unless = [] }: RepeatRule, events: readonly TraceEvent[]): void {
  const values = same.map((value) => {
    const read = payloadReader(value.field);
    const source = events.find((event) => fitsWitness(value, event) && read(event.payload) !== undefined);
    return comparisonKey(source && read(source.payload));
  });
  if (values.includes(undefined) || values.includes("")) return;
  side.repeatKey = hashText(JSON.stringify([side.template, values]));
  const firstFitting = (witnesses: readonly Witness[]): TraceEvent | undefined =>
    events.find((event) => witnesses.some((witness) => fitsWitness(witness, event)));
  const failed = side.notes?.concerns?.some(({ kind }) => kind === "paid_not_delivered");
  const delivery = failed ? undefined : firstFitting(served);
  if (delivery) side.servedAt = Date.parse(delivery.occurred_at);
  if (firstFitting(unless)) side.notes = { ...side.notes, isMeant: true };
}

function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}
