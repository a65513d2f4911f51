import assert from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, statSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { openPostgres } from "../../book/dist/sql/postgres.js";
import { encodeCpEvent } from "../../core/dist/cp/wire.js";
import { POSTGRES_BIN, startPostgres } from "../../test/support/postgres.js";
import { generateEvents } from "../generate.js";
import { type Bench, BIN, type Suite, type Timing, timeCall } from "../harness.js";

interface Running {
  /** Gives the answer to a GET, or with a body to a POST. It must be a 200. */
  call(path: string, body?: Buffer): Promise<Buffer>;
  peakMb(): number;
  stop(): Promise<unknown>;
}

const BARE_COLLECTOR = fileURLToPath(new URL("../bare-collector.js", import.meta.url));
const INGEST = "/v1/events:batch";
/** The sink's default, from a fleet of twenty. */
const [BATCH, AGENTS] = [100, 20];
const PAGE_REQUESTS = ["/", "/page/overview", "/page/list"];
const SLOW_REPORT = "/page/payments.csv";

export const run: Suite = async (bench) => {
  const postgres = POSTGRES_BIN ? await startPostgres({ fsync: true }) : undefined;
  if (!postgres) console.warn("PostgreSQL is not installed, so serve is measured on SQLite alone.");
  for (const size of bench.sizes) {
    await measure(bench, "SQLite", size, async () => undefined);
    if (postgres) await measure(bench, "PostgreSQL", size, postgres.freshDatabase);
  }
  postgres?.stop();
};

async function measure(
  bench: Bench,
  name: string,
  size: number,
  newUrl: () => Promise<string | undefined>,
): Promise<void> {
  const fleet = Array.from({ length: AGENTS }, (_, agent) => bodiesOf(size / AGENTS, agent));
  const dir = mkdtempSync(join(bench.scratch, "serve-"));
  const bare = await start([BARE_COLLECTOR, (await newUrl()) ?? join(dir, "bare.sqlite")], "");
  const baseline = await timeIngest(bare, fleet).finally(bare.stop);

  const url = await newUrl();
  const flags = ["--dir", dir, ...(url ? ["--database", url] : [])];
  const key = execFileSync(process.execPath, [BIN, "key", "create", "--scope", "admin", ...flags], { stdio: "pipe" });
  const server = await start([BIN, "serve", "--json", "--port", "0", ...flags], String(key).trim());
  try {
    const openPage = (): Promise<Timing> => median(() => Promise.all(PAGE_REQUESTS.map((path) => server.call(path))));
    const emptyPage = await openPage();
    const measured = { ...(await timeIngest(server, fleet)), peakMb: server.peakMb() };
    const [events, payments] = [size, size / 4].map((count) => count.toLocaleString("en-US"));
    const bytes = Math.round((await bytesOf(url, dir)) / (size / 4));
    const work = `\`serve\` on ${name}: ${events} events from ${AGENTS} agents (${bytes} bytes a payment)`;
    bench.report({ work, measured, baselineName: "a server that parses and inserts them", baseline });
    assert.match(String(await server.call("/metrics")), new RegExp(`events_total ${size}\n`));

    const page = `The live page's requests on ${name}, ${payments} payments`;
    bench.report({ work: page, measured: await openPage(), baselineName: "an empty book", baseline: emptyPage });
    const during = `A batch on ${name} while ${payments} payments are exported`;
    bench.report({ work: during, baselineName: "with no export", ...(await timeDuringReport(server)) });
  } finally {
    await server.stop();
  }
}

function bodiesOf(events: number, agent: number): Buffer[] {
  const sender = { agentId: `agent-${agent}`, runId: `run-${agent}` };
  const lines = Array.from(generateEvents(events, "friendly", agent + 1), (event) => encodeCpEvent(event, sender));
  return Array.from({ length: Math.ceil(events / BATCH) }, (_, at) =>
    Buffer.from(`{"events":[${lines.slice(at * BATCH, (at + 1) * BATCH).join()}]}`),
  );
}

async function send(server: Running, body: Buffer): Promise<void> {
  const { accepted, duplicates, rejections } = JSON.parse(String(await server.call(INGEST, body)));
  assert(accepted > 0 && duplicates === 0 && rejections.length === 0, "a batch was not taken whole");
}

function timeIngest(server: Running, fleet: Buffer[][]): Promise<Timing> {
  const sendAll = async (bodies: Buffer[]): Promise<void> => {
    for (const body of bodies) await send(server, body);
  };
  return timeCall(() => Promise.all(fleet.map(sendAll)));
}

/** The slowest of 50 batches, since a stall would not move the median. */
async function timeDuringReport(server: Running): Promise<{ measured: Timing; baseline: Timing }> {
  async function slowest(agent: number): Promise<Timing> {
    let ms = 0;
    for (const body of bodiesOf(50 * BATCH, agent)) ms = Math.max(ms, (await timeCall(() => send(server, body))).ms);
    return { ms };
  }
  const baseline = await slowest(AGENTS);
  let isDone = false;
  const reporting = (async (): Promise<void> => {
    while (!isDone) await server.call(SLOW_REPORT);
  })();
  const { ms } = await slowest(AGENTS + 1).finally(() => {
    isDone = true;
  });
  await reporting;
  return { measured: { ms, peakMb: server.peakMb() }, baseline };
}

async function median(work: () => Promise<unknown>): Promise<Timing> {
  const times: number[] = [];
  for (let round = 0; round < 7; round++) times.push((await timeCall(work)).ms);
  return { ms: times.sort((left, right) => left - right)[3] as number };
}

async function bytesOf(url: string | undefined, dir: string): Promise<number> {
  if (!url) return statSync(join(dir, "book/book.sqlite")).size;
  const database = await openPostgres(url);
  const query = "SELECT sum(pg_total_relation_size(relid)) AS bytes FROM pg_stat_user_tables";
  const [row] = await database.read((sql) => sql.all<{ bytes: number }>(query)).finally(database.close);
  return row?.bytes ?? 0;
}

async function start(args: string[], key: string): Promise<Running> {
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const [agent, closed] = [new Agent({ keepAlive: true }), once(child, "close")];
  const [greeting] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  const { url } = JSON.parse(greeting);
  return {
    async call(path, body) {
      const options = { method: body ? "POST" : "GET", headers: { "x-haia-api-key": key }, agent };
      const [response] = await once(request(url + path, options).end(body), "response");
      const answer = await buffer(response);
      assert(response.statusCode === 200, `${path} answered ${response.statusCode}`);
      return answer;
    },
    peakMb: () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024,
    stop() {
      agent.destroy();
      child.kill();
      return closed;
    },
  };
}
