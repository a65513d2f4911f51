import { appendFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { generateEvents, writeRun } from "../generate.js";
import { type Bench, BIN, compare, FLOOR, type Suite, type Timing, timeNode } from "../harness.js";

const ADDED_EVENTS = 1000;
const UNCHANGED_RUNS = 5000;
const EVENTS_A_SMALL_RUN = 20;
const version = (): Timing => timeNode([BIN, "--version"]);

export const run: Suite = async (bench) => {
  bench.report({
    work: "`--version`",
    baselineName: "bare Node",
    ...(await compare(21, version, () => timeNode(["-e", ""]))),
  });
  const dir = join(bench.scratch, "book");
  for (const events of bench.sizes) {
    await timeLargeBook(bench, dir, events);
    rmSync(dir, { recursive: true });
  }
  for (let seed = 0; seed < UNCHANGED_RUNS; seed++)
    writeRun(join(dir, `events/${seed}.ndjson`), EVENTS_A_SMALL_RUN, "friendly", seed);
  timeCommand(dir, "build --all");
  bench.report({
    work: `\`build --all\` over ${UNCHANGED_RUNS.toLocaleString("en")} unchanged runs`,
    baselineName: "`--version`",
    ...(await compare(5, () => timeCommand(dir, "build --all"), version)),
  });
  rmSync(dir, { recursive: true });
};

function timeCommand(dir: string, command: string): Timing {
  return timeNode([BIN, ...command.split(" "), "--dir", dir]);
}

async function timeLargeBook({ report, reportSize }: Bench, dir: string, events: number): Promise<void> {
  const path = join(dir, "events/1.ndjson");
  const size = `${events.toLocaleString("en")} events`;
  writeRun(path, events);
  timeCommand(dir, "build");
  reportSize(`The book, ${size}`, statSync(join(dir, "book/book.sqlite")).size, "the run", statSync(path).size);

  const [firstEvent] = generateEvents(events);
  report({
    work: `\`receipt show ID\`, ${size}`,
    baselineName: "`--version`",
    ...(await compare(7, () => timeCommand(dir, `receipt show ${firstEvent?.context_id}`), version)),
  });
  const floor = (): Timing => timeNode([FLOOR, path]);
  for (const list of ["receipt list --json", "receipt list --money unknown"]) {
    report({
      work: `\`${list}\`, ${size}`,
      baselineName: "floor",
      ...(await compare(1, () => timeCommand(dir, list), floor)),
    });
  }

  let seed = 1;
  const buildMore = (): Timing => {
    const lines = [...generateEvents(ADDED_EVENTS, "friendly", ++seed)].map((event) => `${JSON.stringify(event)}\n`);
    appendFileSync(path, lines.join(""));
    return timeCommand(dir, "build --all");
  };
  report({
    work: `\`build --all\` after ${ADDED_EVENTS.toLocaleString("en")} more, ${size}`,
    baselineName: "`--version`",
    ...(await compare(5, buildMore, version)),
  });
}
