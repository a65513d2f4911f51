import type { CompiledTemplate, TraceEvent } from "@haia-trace/core";
import { type Block, ByteSink } from "../store/byte-sink.js";
import { escapeAll, escapeNothing } from "../store/receipt-json.js";
import { SetEncoder, type SetPiece } from "../store/set-encoder.js";
import { summarize } from "../store/summary.js";
import { LineReader, type Lines } from "./line-reader.js";
import { Operation } from "./operation.js";
import { type ReadyJob, type Rules, rulesFor } from "./rules.js";
import type { Setup } from "./setup.js";
import type { SourceFiles } from "./sources.js";
import { Tally } from "./tally.js";
import { MisplacedTrust } from "./trust.js";

/** Whole operations that follow each other in the plan. */
export interface AssembleTask extends Lines {
  kind: "assemble";
  firstOrdinal: number;
  /** The task's operation `n` has the lines from `starts[n]` up to `starts[n + 1]`. */
  starts: Uint32Array;
  /** Zero for the events that have no operation. */
  fingerprints: Int32Array;
  /** One operation, too large to hold. */
  isHuge: boolean;
}

export type Piece = (SetPiece & { job: number }) | { file: "unassigned"; block: Block };
export type Emit = (piece: Piece) => void;

/** A template that applies to an operation, with what it has seen of it. */
interface Claim {
  job: ReadyJob;
  evidence: ReturnType<CompiledTemplate["begin"]>;
}

/** The second pass over a stretch of the plan: from lines of the run to the bytes of receipts. */
export function assembleOperations(task: AssembleTask, setup: Setup, files: SourceFiles, emit: Emit): Tally {
  const { starts, fingerprints, isHuge, firstOrdinal } = task;
  const tally = new Tally();
  const reader = new LineReader(files, task);
  const rules = rulesFor(setup);
  const encoders = rules.jobs.map((_, job) => new SetEncoder((piece) => emit({ ...piece, job })));

  for (let at = 0; at < fingerprints.length; at++) {
    const fingerprint = fingerprints[at] as number;
    const stretch = { start: starts[at] as number, end: starts[at + 1] as number, fingerprint, isHuge };
    const operation = new Operation(stretch, reader, setup);
    if (fingerprint === 0) setAside(operation, rules, tally, emit);
    else encodeReceipts(operation, firstOrdinal + at, rules, tally, encoders);
  }
  for (const encoder of encoders) encoder.finish();
  return tally;
}

function encodeReceipts(
  operation: Operation,
  ordinal: number,
  rules: Rules,
  tally: Tally,
  encoders: SetEncoder[],
): void {
  let isClaimed = false;
  for (const { job, evidence } of gatherClaims(operation, rules, tally)) {
    const verdict = job.template.judge(evidence, { operation_id: operation.id });
    const summary = summarize(verdict, operation.startedAt, operation.endedAt);
    const escaped = job.needsEscaping || operation.hasEscapes ? escapeAll : escapeNothing;
    encoders[job.index]?.add(ordinal, verdict, summary, operation, escaped);
    if (job.asked) tally.add(job.label, summary);
    isClaimed ||= job.asked;
  }
  if (isClaimed) return;
  tally.unclaimed++;
  for (let index = 0; index < operation.size; index++) tally.unclaimedTypes.add(operation.at(index).event.event_type);
}

/** Shows each event to every template that applies. One that applies only from a later event first catches up. */
function gatherClaims(operation: Operation, rules: Rules, tally: Tally): Claim[] {
  const claims: Claim[] = [];
  for (let index = 0; index < operation.size; index++) {
    const { event } = operation.at(index);
    for (const job of candidatesFor(event, rules, tally)) {
      if (claims.some((claim) => claim.job === job) || !(job.named || job.template.claims(event))) continue;
      const evidence = job.template.begin();
      for (let earlier = 0; earlier < index; earlier++) evidence.add(operation.at(earlier).event);
      claims.push({ job, evidence });
    }
    for (const { evidence } of claims) evidence.add(event);
  }
  return claims;
}

/** Checks the event's spelling on the way. */
function candidatesFor(event: TraceEvent, { kindOf }: Rules, tally: Tally): ReadyJob[] {
  const { isMisspelt, isUnlisted, candidates } = kindOf(event);
  if (isMisspelt) throw new MisplacedTrust();
  if (isUnlisted) tally.unlistedTypes.add(event.event_type);
  return candidates;
}

/** As the members of a JSON array, for `build --json`. */
function setAside(unassigned: Operation, rules: Rules, tally: Tally, emit: Emit): void {
  const sink = new ByteSink((block) => emit({ file: "unassigned", block }));
  for (let index = 0; index < unassigned.size; index++) {
    const { event, json } = unassigned.at(index);
    candidatesFor(event, rules, tally);
    sink.write(`${index > 0 ? "," : ""}\n${json}`);
    tally.unassignedTypes.add(event.event_type);
  }
  sink.flush();
}
