import type { TraceEvent } from "../event/contract.js";
import type { Literal, Witness } from "../template/contract.js";
import { comparisonKey, hasOneSpelling, payloadReader } from "./values.js";

export type PayloadTest = (payload: unknown) => boolean;

export function fitsEventType(pattern: string, eventType: string): boolean {
  return pattern.endsWith(".*") ? eventType.startsWith(pattern.slice(0, -1)) : eventType === pattern;
}

/** Undefined when any payload will do. */
export function compileWhere(where: Witness["where"]): PayloadTest | undefined {
  if (!where) return undefined;
  const tests = Object.entries(where).map(([path, allowed]): PayloadTest => {
    if (typeof allowed !== "object" || Array.isArray(allowed)) return compileCondition(path, [allowed].flat());
    const isBarred = compileCondition(path, [allowed.not].flat());
    return (payload) => !isBarred(payload);
  });
  return tests.length === 1 ? tests[0] : (payload) => tests.every((test) => test(payload));
}

function compileCondition(path: string, allowed: Literal[]): PayloadTest {
  const read = payloadReader(path);
  if (allowed.every(hasOneSpelling)) return (payload) => allowed.includes(read(payload) as Literal);
  const keys = new Set(allowed.map(comparisonKey));
  return (payload) => keys.has(comparisonKey(read(payload)));
}

const MOST_KINDS_REMEMBERED = 4096;

/** Remembers an answer for each event type and role: a run has very many events of very few kinds. */
export function byEventKind<Answer>(
  answerFor: (eventType: string, role: string | undefined) => Answer,
): (event: Pick<TraceEvent, "event_type" | "role">) => Answer {
  const answers = new Map<string, Map<string | undefined, { answer: Answer }>>();
  let kinds = 0;
  return ({ event_type, role }) => {
    const known = answers.get(event_type)?.get(role);
    if (known) return known.answer;
    if (++kinds % MOST_KINDS_REMEMBERED === 0) answers.clear();
    const answer = answerFor(event_type, role || undefined);
    answers.set(event_type, (answers.get(event_type) ?? new Map()).set(role, { answer }));
    return answer;
  };
}

/** A test for whether an event fits any of the witnesses. */
export function compileWitnesses(witnesses: readonly Witness[]): (event: TraceEvent) => boolean {
  const testsFor = byEventKind((eventType, role) => payloadTestsFor(witnesses, eventType, role));
  return (event) => {
    const tests = testsFor(event);
    return tests.length > 0 && passesAny(tests, event.payload);
  };
}

const compiledWitnesses = /* @__PURE__ */ new WeakMap<Witness, (event: TraceEvent) => boolean>();

/** For a witness of a template that no longer changes: it is compiled on first use. */
export function fitsWitness(witness: Witness, event: TraceEvent): boolean {
  let test = compiledWitnesses.get(witness);
  if (!test) {
    test = compileWitnesses([witness]);
    compiledWitnesses.set(witness, test);
  }
  return test(event);
}

/** One entry for each witness that an event of this type and role could fit. */
export function payloadTestsFor(
  witnesses: readonly Witness[],
  eventType: string,
  role: string | undefined,
  anyRole = false,
): (PayloadTest | undefined)[] {
  return witnesses
    .filter((witness) => fitsEventType(witness.event, eventType))
    .filter((witness) => anyRole || witness.role === undefined || witness.role === role)
    .map((witness) => compileWhere(witness.where));
}

export function passesAny(tests: readonly (PayloadTest | undefined)[], payload: unknown): boolean {
  for (const test of tests) if (!test || test(payload)) return true;
  return false;
}
