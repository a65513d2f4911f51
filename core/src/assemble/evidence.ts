import type { TraceEvent } from "../event/contract.js";
import type { FieldValue, Witness } from "../template/contract.js";
import type { CopyTest } from "./copies.js";
import { payloadReader } from "./values.js";
import { byEventKind, type PayloadTest, passesAny, payloadTestsFor } from "./witness.js";

interface QuestionOptions {
  /** What to keep of each event: a payload path, or a field of the envelope. Events without it are passed over. */
  field?: string;
  envelope?: "occurred_at";
  /** Keep only the first sighting that is not empty. */
  firstOnly?: boolean;
  /** An event that names no role fits whatever role the witness asks for. */
  roleOptional?: boolean;
}

/** Something that a template wants to know about an operation's events. */
export interface Question extends QuestionOptions {
  readonly slot: number;
  readonly witnesses: readonly Witness[];
  readonly read?: (event: TraceEvent) => unknown;
}

/** The events that answered a question, by their positions in the total order, and the value that each gave. */
export interface Sightings {
  readonly positions: number[];
  readonly values: unknown[];
}

interface Probe {
  question: Question;
  tests: (PayloadTest | undefined)[];
}

const NOTHING: Sightings = { positions: [], values: [] };

/** Every question that one template asks. */
export class Questionnaire {
  readonly #questions = new Map<string, Question>();

  readonly kindOf: (event: TraceEvent) => { eventType: string; probes: Probe[] } = byEventKind((eventType, role) => ({
    // One copy of the text serves every event of the type.
    eventType,
    probes: [...this.#questions.values()]
      .map((question) => ({
        question,
        tests: payloadTestsFor(question.witnesses, eventType, role, question.roleOptional && role === undefined),
      }))
      .filter(({ tests }) => tests.length > 0),
  }));

  get size(): number {
    return this.#questions.size;
  }

  /** Parts of a template that ask the same thing share one question. */
  ask(witnesses: readonly Witness[], options: QuestionOptions = {}): Question {
    const key = JSON.stringify([witnesses.map(({ event, role, where }) => [event, role, where]), options]);
    const { field, envelope, firstOnly, roleOptional } = options;
    const question = this.#questions.get(key) ?? {
      slot: this.size,
      witnesses,
      field,
      firstOnly,
      roleOptional,
      read: envelope ? (event: TraceEvent): unknown => event[envelope] : fieldReader(field),
    };
    this.#questions.set(key, question);
    return question;
  }

  /** One question for each field, so that an event which fits two of the values is not counted twice. */
  askValues(values: readonly FieldValue[]): Question[] {
    return [...new Set(values.map(({ field }) => field))].map((field) =>
      this.ask(
        values.filter((value) => value.field === field),
        { field },
      ),
    );
  }
}

function fieldReader(field: string | undefined): Question["read"] {
  if (field === undefined) return undefined;
  const read = payloadReader(field);
  return (event) => read(event.payload);
}

/** The answers that one operation has given so far. It keeps ids and single values, never the events. */
export class Evidence {
  /** When the first event occurred. */
  startedAt = "";
  readonly #questionnaire: Questionnaire;
  readonly #eventIds: string[] = [];
  readonly #eventTypes: string[] = [];
  readonly #sightings: (Sightings | undefined)[];
  readonly #isCopy: CopyTest | undefined;

  constructor(questionnaire: Questionnaire, isCopy?: CopyTest) {
    this.#isCopy = isCopy;
    this.#questionnaire = questionnaire;
    this.#sightings = new Array(questionnaire.size);
  }

  /** Events must arrive in the total order. */
  add(event: TraceEvent): void {
    if (this.#isCopy?.(event)) return;
    const position = this.#eventIds.push(event.event_id) - 1;
    if (position === 0) this.startedAt = event.occurred_at;
    const { eventType, probes } = this.#questionnaire.kindOf(event);
    this.#eventTypes.push(eventType);
    for (const { question, tests } of probes) {
      const seen = this.#sightings[question.slot];
      if ((seen && question.firstOnly) || !passesAny(tests, event.payload)) continue;
      const value = question.read?.(event);
      if (question.read && (value === undefined || (value === "" && question.firstOnly))) continue;
      if (!seen) {
        this.#sightings[question.slot] = { positions: [position], values: [value] };
        continue;
      }
      seen.positions.push(position);
      // A value that repeats is kept once, which matters in an operation of a million events.
      const previous = seen.values[seen.values.length - 1];
      if (question.read) seen.values.push(value === previous ? previous : value);
    }
  }

  of(question: Question): Sightings {
    return this.#sightings[question.slot] ?? NOTHING;
  }

  saw(question: Question): boolean {
    return this.#sightings[question.slot] !== undefined;
  }

  /** What each event that answered the question gave, by its position. */
  valuesByPosition(question: Question): Map<number, unknown> {
    const { positions, values } = this.of(question);
    return new Map(positions.map((position, index) => [position, values[index]]));
  }

  idAt(position: number): string {
    return this.#eventIds[position] as string;
  }

  typeAt(position: number): string {
    return this.#eventTypes[position] as string;
  }

  /** The ids of the events that answered any of the questions, once each and in order. */
  idsOf(questions: readonly Question[]): string[] {
    if (questions.length !== 1) return this.idsAt(questions.flatMap((question) => this.of(question).positions));
    return this.of(questions[0] as Question).positions.map((position) => this.idAt(position));
  }

  idsAt(positions: readonly number[]): string[] {
    return [...new Set(positions)].sort((left, right) => left - right).map((position) => this.idAt(position));
  }
}
