import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { assembleReceipts, assembleReceiptsProgressively, createRecorder, type TraceEvent } from "haia-trace";
import { createFileEventReader, createFileEventWriter } from "haia-trace/file";
import { parse } from "yaml";
import { generateEvents } from "../generate.js";
import { type Bench, compare, type Suite, type Timing, timeCall } from "../harness.js";

const TEMPLATE = new URL("../../plugins/x402/templates/x402-buyer.yaml", import.meta.url);
/** The library holds a run in memory, and the bench holds it twice more. */
const MOST_EVENTS = 100_000;

export const run: Suite = async (bench) => {
  for (const size of new Set(bench.sizes.map((size) => Math.min(size, MOST_EVENTS)))) {
    const events = [...generateEvents(size)];
    const path = join(bench.scratch, "library.ndjson");
    await timeRecording(bench, events, path);
    await timeReading(bench, path);
  }
};

async function timeRecording({ report }: Bench, events: TraceEvent[], path: string): Promise<void> {
  const inputs = events.map(({ event_type, context_id, role, payload }) => ({ event_type, context_id, role, payload }));
  const intoNewFile = (write: () => unknown) => (): Promise<Timing> => {
    rmSync(path, { force: true });
    return timeCall(write);
  };
  // An agent awaits something between one event and the next.
  const record = intoNewFile(async () => {
    const writer = createFileEventWriter(path);
    const recorder = createRecorder({ adapter: "bench", writer });
    for (const input of inputs) await recorder.record(input);
    writer.close();
  });
  const append = intoNewFile(async () => {
    for (const event of events) await appendFileSync(path, `${JSON.stringify(event)}\n`);
  });
  const work = `\`record\` into the file sink, ${events.length.toLocaleString("en")} events`;
  report({ work, baselineName: "`JSON.stringify` and `appendFileSync`", ...(await compare(7, record, append)) });
}

async function timeReading({ report }: Bench, path: string): Promise<void> {
  const template = parse(readFileSync(TEMPLATE, "utf8"), { merge: true, maxAliasCount: -1 });
  const events = createFileEventReader(path).read();
  const parseLines = (): unknown =>
    readFileSync(path, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const calls = {
    "`createFileEventReader().read`": (): unknown => createFileEventReader(path).read(),
    "`assembleReceipts`": (): unknown => assembleReceipts(events, template),
    "draining `assembleReceiptsProgressively`": (): unknown =>
      [...assembleReceiptsProgressively(events, template)].at(-1)?.receipts,
  };
  for (const [name, call] of Object.entries(calls)) {
    const timings = await compare(
      5,
      () => timeCall(call),
      () => timeCall(parseLines),
    );
    report({
      work: `${name}, ${events.length.toLocaleString("en")} events`,
      baselineName: "reading and parsing",
      ...timings,
    });
  }
}
