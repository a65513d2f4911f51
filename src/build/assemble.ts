import { type DecodedEvent, decodeEventJson } from "@haia-trace/core/internal";
import { type Block, ByteSink } from "../store/byte-sink.js";
import { escapeAll, escapeNothing } from "../store/receipt-json.js";
import { SetEncoder, type SetPiece } from "../store/set-encoder.js";
import { type Summary, summarize } from "../store/summary.js";
import { hashText } from "./hash-index.js";
import { LineReader, type Lines } from "./line-reader.js";
import { type ReadyJob, type Rules, rulesFor } from "./rules.js";
import type { Setup } from "./setup.js";
import { wasMisread } from "./skim.js";
import type { SourceFiles } from "./sources.js";
import { Tally } from "./tally.js";
import { decodeTrusted, MisplacedTrust } from "./trust.js";

/** Whole operations that follow each other in the plan. */
export interface AssembleTask extends Lines {
  kind: "assemble";
  firstOrdinal: number;
  /** The task's operation `n` has the lines from `starts[n]` up to `starts[n + 1]`. */
  starts: Uint32Array;
  /** Zero for the events that have no operation. */
  fingerprints: Int32Array;
  /** One operation too large to hold. It is read from the run again each time that it is walked. */
  isHuge: boolean;
}

export type Piece = (SetPiece & { job: number }) | { file: "unassigned"; block: Block };
export type Emit = (piece: Piece) => void;

type Events = Iterable<DecodedEvent>;

/** The second pass over a stretch of the plan: from lines of the run to the bytes of receipts. */
export function assembleOperations(task: AssembleTask, setup: Setup, files: SourceFiles, emit: Emit): Tally {
  const tally = new Tally();
  const reader = new LineReader(files, task);
  const rules = rulesFor(setup);
  const encoders = rules.jobs.map((_, job) => new SetEncoder((piece) => emit({ ...piece, job })));

  for (let operation = 0; operation < task.fingerprints.length; operation++) {
    const events = eventsOf(task, operation, reader, setup);
    const claimants = survey(events, rules, tally);
    if (task.fingerprints[operation] === 0) {
      setAside(events, tally, emit);
      continue;
    }
    let isClaimed = false;
    for (const job of rules.jobs) {
      if (!job.named && !claimants.includes(job)) continue;
      const summary = encodeReceipt(job, events, task.firstOrdinal + operation, encoders[job.index] as SetEncoder);
      if (job.asked) tally.add(summary);
      isClaimed ||= job.asked;
    }
    if (isClaimed) continue;
    tally.unclaimed++;
    for (const { event } of events) tally.unclaimedTypes.add(event.event_type);
  }
  for (const encoder of encoders) encoder.finish();
  return tally;
}

function eventsOf(task: AssembleTask, operation: number, reader: LineReader, setup: Setup): Events {
  const [start, end] = [task.starts[operation] as number, task.starts[operation + 1] as number];
  let firstId: string | undefined;
  const decode = (position: number): DecodedEvent => {
    const line = reader.text(position);
    const decoded = decodeTrusted(decodeEventJson, line);
    const id = decoded.event.context_id;
    // The first pass grouped lines by hashes of what it saw of them. This is where that is proved right.
    const fits =
      position > start ? id === firstId : hashText(id, setup.fingerprintSeed) === task.fingerprints[operation];
    if (!fits || wasMisread(line, decoded.event, setup)) throw new MisplacedTrust();
    firstId = id;
    return decoded;
  };
  if (task.isHuge) {
    return {
      *[Symbol.iterator](): Generator<DecodedEvent, void> {
        for (let position = start; position < end; position++) yield decode(position);
      },
    };
  }
  const events: DecodedEvent[] = [];
  for (let position = start; position < end; position++) events.push(decode(position));
  return events;
}

/** Checks the spelling of an operation's events, and finds the jobs whose `applies_to` fits one of them. */
function survey(events: Events, { kindOf }: Rules, tally: Tally): ReadyJob[] {
  const claimants: ReadyJob[] = [];
  for (const { event } of events) {
    const { isMisspelt, isUnlisted, candidates } = kindOf(event);
    if (isMisspelt) throw new MisplacedTrust();
    if (isUnlisted) tally.unlistedTypes.add(event.event_type);
    for (const job of candidates) if (!claimants.includes(job) && job.template.claims(event)) claimants.push(job);
  }
  return claimants;
}

function encodeReceipt(
  { template, needsEscaping }: ReadyJob,
  events: Events,
  ordinal: number,
  encoder: SetEncoder,
): Summary {
  const evidence = template.begin();
  let operation_id = "";
  let startedAt = "";
  let endedAt = "";
  let hasEscapes = needsEscaping;
  for (const { event, json } of events) {
    evidence.add(event);
    hasEscapes ||= json.includes("\\");
    operation_id = event.context_id as string;
    startedAt ||= event.occurred_at;
    endedAt = event.occurred_at;
  }
  const verdict = template.judge(evidence, { operation_id });
  const summary = summarize(verdict, startedAt, endedAt);
  encoder.add(ordinal, verdict, summary, events, hasEscapes ? escapeAll : escapeNothing);
  return summary;
}

/** As the members of a JSON array, for `build --json`. */
function setAside(events: Events, tally: Tally, emit: Emit): void {
  const sink = new ByteSink((block) => emit({ file: "unassigned", block }));
  for (const { event, json } of events) {
    sink.write(`${sink.bytes > 0 ? "," : ""}\n${json}`);
    tally.unassignedTypes.add(event.event_type);
  }
  sink.flush();
}
