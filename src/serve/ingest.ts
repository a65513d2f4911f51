import type { Book, BookWriter, Delivery, Glossary, Sql } from "@haia-trace/book";
import { TraceError } from "@haia-trace/core";
import {
  decodeCpBatch,
  type Issue,
  MOST_BYTES_A_REQUEST,
  type ReceivedEvent,
  WRITER_HEADER,
} from "@haia-trace/core/cp";
import { safeText } from "@haia-trace/core/text";
import type { Grant } from "../keys/keys.js";
import { hashOf } from "../keys/secrets.js";
import type { Exchange } from "./access.js";
import { readBody } from "./body.js";
import { createSharedCommits } from "./commits.js";
import { overloaded, Refusal } from "./refusal.js";

export interface IngestAnswer {
  accepted: number;
  duplicates: number;
  rejections: { index: number; issues: Issue[] }[];
}

type Received = ReceivedEvent | Issue;

interface Batch {
  events: Received[];
  writerId: string | undefined;
  isWitness: boolean;
}

/** The events of a request that one agent sent for one run, and where each stood in the request. */
interface Part {
  agent: string;
  run: string;
  events: ReceivedEvent["event"][];
  indexes: number[];
  answer: IngestAnswer;
}

/** Of all the bodies that are being read or wait for their commit. */
const MOST_BYTES_HELD = 2 * MOST_BYTES_A_REQUEST;

export function createIngest(book: Book): (exchange: Exchange, grant: Grant) => Promise<IngestAnswer> {
  const commit = createSharedCommits(book, (writer, batches: Batch[]) => appendBatches(writer, batches, book.glossary));
  let heldByAll = 0;

  return async (exchange, grant) => {
    let held = 0;
    // Counted as they arrive, so that a slow sender holds no room that it is not using.
    function admit(bytes: number): void {
      if (heldByAll + bytes > MOST_BYTES_HELD) throw overloaded();
      heldByAll += bytes;
      held += bytes;
    }
    try {
      const events = decode(await readBody(exchange, MOST_BYTES_A_REQUEST, admit));
      const writerId = exchange.req.header(WRITER_HEADER)?.slice(0, 64);
      return await commit({ events, writerId, isWitness: grant.witness });
    } finally {
      heldByAll -= held;
    }
  };
}

function decode(body: Buffer): Received[] {
  try {
    return decodeCpBatch(body, hashOf);
  } catch (error) {
    throw error instanceof TraceError ? new Refusal(error.code === "over_limit" ? 413 : 400, error.message) : error;
  }
}

function withoutProof(items: Received[], glossary: Glossary): Received[] {
  const types = new Set(items.flatMap((item) => ("code" in item ? [] : item.type)));
  const proofs = new Set([...types].filter((type) => glossary.isProof(type)));
  return items.map((item) => {
    if ("code" in item || !proofs.has(item.type)) return item;
    const message = `${safeText(item.type, 128)} is taken only from a key made with --witness`;
    return { code: "witness_required", field: "event_type", message };
  });
}

function partsOf(items: Received[], writerId: string | undefined, answer: IngestAnswer): Part[] {
  const parts = new Map<string, Part>();
  for (const [index, item] of items.entries()) {
    if ("code" in item) {
      answer.rejections.push({ index, issues: [item] });
      continue;
    }
    const agent = storable(item.agent ?? "anonymous");
    const run = storable(item.run ?? (writerId ? `${agent}-${writerId}` : agent));
    const name = `${agent.length} ${agent}${run}`;
    const part = parts.get(name) ?? { agent, run, events: [], indexes: [], answer };
    parts.set(name, part);
    part.events.push(item.event);
    part.indexes.push(index);
  }
  return [...parts.values()];
}

/** Proof is screened here, in the transaction, where the glossary knows of a template that was added a moment ago. */
async function appendBatches(writer: BookWriter, batches: Batch[], glossary: Glossary): Promise<IngestAnswer[]> {
  const answers = batches.map((): IngestAnswer => ({ accepted: 0, duplicates: 0, rejections: [] }));
  const parts = batches.flatMap(({ events, writerId, isWitness }, at) =>
    partsOf(isWitness ? events : withoutProof(events, glossary), writerId, answers[at] as IngestAnswer),
  );
  const results = await writer.appendAll(await deliveriesOf(writer.sql, parts));
  for (const [at, { accepted, duplicates, rejections }] of results.entries()) {
    const { answer, indexes } = parts[at] as Part;
    answer.accepted += accepted;
    answer.duplicates += duplicates;
    for (const { index, ...issue } of rejections)
      answer.rejections.push({ index: indexes[index] as number, issues: [issue] });
  }
  for (const { rejections } of answers) rejections.sort((left, right) => left.index - right.index);
  return answers;
}

/** Two agents may give their runs one name, and an `op-1` in each. The second one's run is then `RUN@AGENT`. */
async function deliveriesOf(sql: Sql, parts: Part[]): Promise<Delivery[]> {
  const names = parts.map(({ run }) => run);
  const known = await sql.all<{ run: string; agent: string }>(
    "SELECT run, agent FROM serve_runs WHERE run IN (?)",
    names,
  );
  const firstAgents = new Map(known.map(({ run, agent }) => [run, agent]));
  const fresh = parts.filter(({ run, agent }) => !firstAgents.has(run) && firstAgents.set(run, agent));
  await sql.insert(
    "serve_runs",
    ["run", "agent"],
    fresh.map(({ run, agent }) => [run, agent]),
  );
  return parts.map(({ run, agent, events }) => ({
    run: firstAgents.get(run) === agent ? run : `${run}@${agent}`,
    events,
  }));
}

/** A name as any database gives it back. */
function storable(name: string): string {
  return name.replace(/[\0\p{Cs}]/gu, "\ufffd");
}
