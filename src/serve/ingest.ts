import type { Book, BookWriter, Glossary, Sql } from "@haia-trace/book";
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

/** The events of a request that one agent sent for one run, and where each stood in the request. */
interface Part {
  agent: string;
  run: string;
  events: ReceivedEvent["event"][];
  indexes: number[];
}

/** Of all the bodies that are being read or wait for their commit. */
const MOST_BYTES_HELD = 2 * MOST_BYTES_A_REQUEST;

export function createIngest(book: Book): (exchange: Exchange, grant: Grant) => Promise<IngestAnswer> {
  const commit = createSharedCommits(book);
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
      const received = decode(await readBody(exchange, MOST_BYTES_A_REQUEST, admit));
      const writerId = exchange.req.header(WRITER_HEADER)?.slice(0, 64);
      // Screened in the transaction, where the glossary knows of a template that was added a moment ago.
      return await commit(received.length, (writer) =>
        append(writer, grant.witness ? received : withoutProof(received, book.glossary), writerId),
      );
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

function partsOf(items: Received[], writerId: string | undefined): Part[] {
  const parts = new Map<string, Part>();
  for (const [index, item] of items.entries()) {
    if ("code" in item) continue;
    const agent = item.agent ?? "anonymous";
    const run = item.run ?? (writerId ? `${agent}-${writerId}` : agent);
    const name = `${agent.length} ${agent}${run}`;
    const part = parts.get(name) ?? { agent, run, events: [], indexes: [] };
    parts.set(name, part);
    part.events.push(item.event);
    part.indexes.push(index);
  }
  return [...parts.values()];
}

async function append(writer: BookWriter, items: Received[], writerId: string | undefined): Promise<IngestAnswer> {
  const refused = items.flatMap((item, index) => ("code" in item ? [{ index, issues: [item] }] : []));
  const answer: IngestAnswer = { accepted: 0, duplicates: 0, rejections: refused };
  for (const part of partsOf(items, writerId)) {
    const { accepted, duplicates, rejections } = await writer.append(await runOf(writer.sql, part), part.events);
    answer.accepted += accepted;
    answer.duplicates += duplicates;
    for (const { index, ...issue } of rejections) {
      answer.rejections.push({ index: part.indexes[index] as number, issues: [issue] });
    }
  }
  answer.rejections.sort((left, right) => left.index - right.index);
  return answer;
}

/** Two agents may give their runs one name, and an `op-1` in each. The second one's run is then `RUN@AGENT`. */
async function runOf(sql: Sql, { run, agent }: Part): Promise<string> {
  // Compared in SQL, where a name that is not valid Unicode is the same as when it was stored.
  const query = "SELECT CASE WHEN agent = ? THEN 1 ELSE 0 END AS same FROM serve_runs WHERE run = ?";
  const [first] = await sql.all<{ same: number }>(query, agent, run);
  if (!first) await sql.insert("serve_runs", ["run", "agent"], [[run, agent]]);
  return first?.same === 0 ? `${run}@${agent}` : run;
}
