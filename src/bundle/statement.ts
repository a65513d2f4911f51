import { MAX_DEPTH, type OperationTemplate } from "@haia-trace/core";
import {
  type ExactDocument,
  findTemplateProblems,
  hasRepeatedKey,
  isNestedDeeperThan,
  isRecord,
  listOf,
  objectOf,
  parseDocument,
  satisfying,
} from "@haia-trace/core/internal";
import { CommandError } from "@haia-trace/kit";
import { canonicalJson, digestOf, sha256 } from "./canonical.js";
import { assertNoProblems, BadBundle, parseLayer } from "./errors.js";
import type { Origin } from "./origin.js";

const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE_STEM = "urn:haia-trace:bundle:v";
const BUNDLE_FORMAT = 1;
/** The levels of a statement that are above an event. */
const WRAPPING_DEPTH = 6;

export interface Contents {
  origin: Origin;
  templates: OperationTemplate[];
  /** `template` is a position in `templates`, and `json` is the receipt in canonical form, with its events. */
  receipts: { template: number; json: string }[];
}

export interface Subject {
  name: string;
  digest: { sha256: string };
}

/** One for each receipt, and two more so that no part of the predicate is without a digest. */
export function subjectsOf({ origin, templates, receipts }: Contents): Subject[] {
  const subject = (name: string, digest: string): Subject => ({ name, digest: { sha256: digest } });
  return [
    ...receipts.map(({ json }, position) => subject(`receipts/${position}`, sha256(json))),
    subject("templates", digestOf(JSON.stringify(templates))),
    subject("origin", digestOf(JSON.stringify(origin))),
  ];
}

/** Joined as text, so that no receipt passes through a parser that would round its numbers. */
export function encodeStatement(contents: Contents): string {
  const { origin, templates, receipts } = contents;
  const predicateType = PREDICATE_TYPE_STEM + BUNDLE_FORMAT;
  const head = {
    _type: STATEMENT_TYPE,
    subject: subjectsOf(contents),
    predicateType,
    predicate: { origin, templates },
  };
  const members = receipts.map(({ template, json }) => `{"template":${template},"receipt":${json}}`);
  return `${JSON.stringify(head).slice(0, -2)},"receipts":[${members.join(",")}]}}`;
}

const text = satisfying((value) => typeof value === "string", "text");
const count = satisfying((value) => Number.isSafeInteger(value) && (value as number) >= 0, "a whole number");
const flag = satisfying((value) => typeof value === "boolean", "true or false");
const statementShape = objectOf({
  _type: satisfying((value) => value === STATEMENT_TYPE, STATEMENT_TYPE),
  subject: listOf(objectOf({ name: text, digest: objectOf({ sha256: text }) })),
  predicateType: text,
  predicate: objectOf({
    origin: objectOf({ run: text, lines_left_out: count, changed_since_build: flag }),
    templates: listOf((template, path) =>
      findTemplateProblems(template).map((problem) => ({ ...problem, path: [...path, ...problem.path] })),
    ),
    receipts: listOf(objectOf({ template: count, receipt: satisfying(isRecord, "a mapping") })),
  }),
});

interface Statement {
  subject: Subject[];
  predicate: Omit<Contents, "receipts"> & { receipts: { template: number; receipt: unknown }[] };
}

/** What a statement holds, and the subjects that it claims for it. Nothing has been compared yet. */
export function decodeStatement(payload: Uint8Array): { contents: Contents; claimed: Subject[] } {
  const { value, print } = parseLayer("statement", payload, parseStatement);
  assertKnownFormat(isRecord(value) && value.predicateType);
  assertNoProblems("statement", statementShape(value, []));
  const { subject, predicate } = value as Statement;
  const receipts = predicate.receipts.map(({ template, receipt }) => ({
    template,
    json: canonicalJson({ value: receipt, print }),
  }));
  return { contents: { ...predicate, receipts }, claimed: subject };
}

function parseStatement(json: string): ExactDocument {
  if (isNestedDeeperThan(MAX_DEPTH + WRAPPING_DEPTH, json)) {
    throw new BadBundle(`the statement is nested deeper than events of ${MAX_DEPTH} levels allow`);
  }
  const document = parseDocument(json);
  if (hasRepeatedKey(json, document.value))
    throw new BadBundle("the statement has a key twice, and no digest covers the first");
  return document;
}

function assertKnownFormat(type: unknown): void {
  if (type === PREDICATE_TYPE_STEM + BUNDLE_FORMAT) return;
  const format = typeof type === "string" && new RegExp(`^${PREDICATE_TYPE_STEM}(\\d{1,6})$`).exec(type)?.[1];
  if (!(Number(format) > BUNDLE_FORMAT)) throw new BadBundle("the statement is not about haia-trace receipts");
  throw new CommandError(
    `the bundle is in format ${format}, from a newer haia-trace; this one reads ${BUNDLE_FORMAT}`,
    {
      suggestion: "Upgrade haia-trace.",
    },
  );
}
