import type { KeyObject } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  assembleReceipts,
  type CompiledTemplate,
  compileTemplate,
  type OperationTemplate,
  type Receipt,
  TraceError,
  type TraceEvent,
} from "@haia-trace/core";
import { normalizeEvent, parseExactJson } from "@haia-trace/core/internal";
import { checkSignature, openEnvelope, type Signature } from "./envelope.js";
import { BadBundle } from "./errors.js";
import type { Origin } from "./origin.js";
import { type Contents, decodeStatement, type Subject, subjectsOf } from "./statement.js";

export const LARGEST_BUNDLE_MIB = 64;

export interface RebuiltReceipt {
  receipt: Receipt;
  template: OperationTemplate;
  sha256: string;
}

export interface VerifiedBundle {
  signature: Signature;
  origin: Origin;
  receipts: RebuiltReceipt[];
}

/** Throws `BadBundle` at the first difference. The signature is checked before the statement is parsed. */
export function verifyBundle(bytes: Uint8Array, trustedKey: KeyObject | undefined): VerifiedBundle {
  const envelope = openEnvelope(bytes);
  const signature = checkSignature(envelope, trustedKey);
  const { contents, claimed } = decodeStatement(envelope.payload);
  const subjects = subjectsOf(contents);
  const rebuilt = rebuildReceipts(contents);
  compareSubjects(subjects, claimed);
  const receipts = rebuilt.map((one, position) => ({ ...one, sha256: (subjects[position] as Subject).digest.sha256 }));
  return { signature, origin: contents.origin, receipts };
}

function compareSubjects(found: readonly Subject[], claimed: readonly Subject[]): void {
  if (found.length !== claimed.length) throw new BadBundle("a receipt or a digest has been added or taken out");
  const changed = found.find((subject, position) => !isDeepStrictEqual(subject, claimed[position]));
  if (changed) throw new BadBundle(`the digest of ${changed.name} is not the one that the bundle states`);
}

/** Assembles each receipt again from its own events, and throws `BadBundle` unless that gives the same receipt. */
export function rebuildReceipts({ templates, receipts }: Contents): Omit<RebuiltReceipt, "sha256">[] {
  const compiled = templates.map(compileTemplate);
  return receipts.map(({ template: position, json }, index) => {
    const [name, template] = [`receipts/${index}`, compiled[position]];
    if (!template) throw new BadBundle(`the template of ${name} is not in the bundle`);
    return {
      receipt: rebuild(name, parseExactJson(json) as Record<string, unknown>, template),
      template: template.source,
    };
  });
}

function rebuild(name: string, claimed: Record<string, unknown>, template: CompiledTemplate): Receipt {
  const { receipts, unassigned } = assembleReceipts(eventsOf(name, claimed.events), template);
  const [receipt] = receipts;
  if (!receipt || receipts.length > 1 || unassigned.length > 0) {
    throw new BadBundle(`the events of ${name} are not those of one operation`);
  }
  const { events, ...verdict } = receipt;
  // Through JSON, which drops the keys that the assembler left undefined.
  const rebuilt: Record<string, unknown> = { ...JSON.parse(JSON.stringify(verdict)), events };
  const keys = Object.keys({ ...rebuilt, ...claimed });
  const differing = keys.filter((key) => !isDeepStrictEqual(rebuilt[key], claimed[key]));
  if (differing.length === 0) return receipt;
  throw new BadBundle(`${name} is not what its events and template give; it differs in ${differing.join(", ")}`);
}

function eventsOf(name: string, listed: unknown): TraceEvent[] {
  if (!Array.isArray(listed)) throw new BadBundle(`${name} has no list of events`);
  let events: TraceEvent[];
  try {
    events = listed.map(normalizeEvent);
  } catch (cause) {
    if (!(cause instanceof TraceError)) throw cause;
    throw new BadBundle(`${name} has an invalid event: ${cause.message}`, { cause });
  }
  // A build keeps one of each, so a repeat could only serve to count a payment twice.
  if (new Set(events.map(({ event_id }) => event_id)).size < events.length) {
    throw new BadBundle(`${name} has two events with one id`);
  }
  return events;
}
