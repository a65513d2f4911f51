import { join } from "node:path";
import type { CompiledTemplate } from "@haia-trace/core";
import { type DecodedEvent, decodeEventJson } from "@haia-trace/core/internal";
import { BufferedFile } from "../store/buffered-file.js";
import type { ReceiptSet } from "../store/manifest.js";
import { type SetIdentity, SetWriter } from "../store/set-writer.js";
import { summarize } from "../store/summary.js";
import { hashText } from "./hash-index.js";
import { LineReader } from "./line-reader.js";
import type { Plan } from "./plan.js";
import { decodeTrusted, MisplacedTrust } from "./scan.js";
import type { SourceFiles } from "./sources.js";
import { Tally } from "./tally.js";

export interface Job {
  identity: SetIdentity;
  compiled: CompiledTemplate;
  /** False for a template that an earlier build stored: it is kept current, but not reported. */
  asked: boolean;
}

export const UNASSIGNED_FILE = "unassigned.json";
/** A larger operation is read from the run again each time that it is walked. */
const LARGEST_HELD_OPERATION = 4 * 1024 * 1024;
const OPERATIONS_A_STEP = 256;

/** The second pass: one operation at a time, from the run's files into receipt sets. */
export class Assembly {
  readonly tally: Tally = new Tally();
  readonly #plan: Plan;
  readonly #reader: LineReader;
  readonly #jobs: readonly Job[];
  readonly #folder: string;
  readonly #writers = new Map<Job, SetWriter>();

  constructor(plan: Plan, files: SourceFiles, jobs: readonly Job[], folder: string) {
    this.#plan = plan;
    this.#reader = new LineReader(files, plan);
    this.#jobs = jobs;
    this.#folder = folder;
  }

  /** Yields the number of lines done so far. */
  *run(): Generator<number, ReceiptSet[]> {
    try {
      for (const job of this.#jobs) if (job.identity.named) this.#writerFor(job);
      for (let ordinal = 0; ordinal < this.#plan.operations; ordinal++) {
        this.#assembleOperation(ordinal);
        if (ordinal % OPERATIONS_A_STEP === 0) yield this.#plan.starts[ordinal] as number;
      }
      this.#setAsideUnassigned();
      return this.#jobs.flatMap((job) => this.#writers.get(job)?.finish() ?? []);
    } finally {
      for (const writer of this.#writers.values()) writer.close();
    }
  }

  #assembleOperation(ordinal: number): void {
    const events = this.#eventsOf(ordinal);
    let isClaimed = false;
    for (const job of this.#jobs) {
      if (!job.identity.named && !claims(job.compiled, events)) continue;
      isClaimed ||= job.asked;
      this.#writeReceipt(job, ordinal, events);
    }
    if (isClaimed) return;
    this.tally.unclaimed++;
    for (const { event } of events) this.tally.unclaimedTypes.add(event.event_type);
  }

  #writeReceipt(job: Job, ordinal: number, events: Iterable<DecodedEvent>): void {
    const evidence = job.compiled.begin();
    let [operation_id, startedAt, endedAt] = ["", "", ""];
    for (const { event } of events) {
      evidence.add(event);
      operation_id = event.context_id as string;
      startedAt ||= event.occurred_at;
      endedAt = event.occurred_at;
    }
    const verdict = job.compiled.judge(evidence, { operation_id });
    const summary = summarize(verdict, startedAt, endedAt);
    this.#writerFor(job).add(ordinal, verdict, summary, events);
    if (job.asked) this.tally.add(summary);
  }

  /** As the members of a JSON array, for `build --json`. */
  #setAsideUnassigned(): void {
    const file = new BufferedFile(join(this.#folder, UNASSIGNED_FILE));
    try {
      for (const { event, json } of this.#eventsOf(this.#plan.operations)) {
        file.write(`${file.bytes > 0 ? "," : ""}\n${json}`);
        this.tally.unassignedTypes.add(event.event_type);
      }
      file.finish();
    } finally {
      file.close();
    }
  }

  #eventsOf(ordinal: number): Iterable<DecodedEvent> {
    const [start, end] = [this.#plan.starts[ordinal] as number, this.#plan.starts[ordinal + 1] as number];
    let bytes = 0;
    for (let position = start; position < end; position++) bytes += this.#plan.sizes[position] as number;
    const read = (): Generator<DecodedEvent, void> => this.#decode(ordinal, start, end);
    return bytes > LARGEST_HELD_OPERATION ? { [Symbol.iterator]: read } : [...read()];
  }

  *#decode(ordinal: number, start: number, end: number): Generator<DecodedEvent, void> {
    const { fingerprints, fingerprintSeed } = this.#plan;
    let operation: string | undefined;
    for (let position = start; position < end; position++) {
      const decoded = decodeTrusted(decodeEventJson, this.#reader.text(position));
      const id = decoded.event.context_id;
      // The scan grouped lines by hashes of what it saw of them. This is where that is proved right.
      const fits =
        position > start ? id === operation : (id && hashText(id, fingerprintSeed)) === fingerprints[ordinal];
      if (!fits) throw new MisplacedTrust();
      operation = id;
      yield decoded;
    }
  }

  #writerFor(job: Job): SetWriter {
    let writer = this.#writers.get(job);
    if (!writer) {
      writer = new SetWriter(this.#folder, job.identity);
      this.#writers.set(job, writer);
    }
    return writer;
  }
}

function claims(template: CompiledTemplate, events: Iterable<DecodedEvent>): boolean {
  for (const { event } of events) if (template.claims(event)) return true;
  return false;
}
