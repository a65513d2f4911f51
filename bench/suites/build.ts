import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Shape, writeRun } from "../generate.js";
import { type Bench, BIN, compare, FLOOR, type Suite, timeNode } from "../harness.js";

const OTHER_SHAPES: Shape[] = ["shuffled", "one huge operation", "one-event operations"];
const MOST_SMALL_RUNS = 1000;
const JOINED_RUNS = 3;
/** From this size a build is timed once, and above it in one shape. */
const LARGE = 1_000_000;

export const run: Suite = async (bench) => {
  for (const events of bench.sizes) {
    const size = `${events.toLocaleString("en")} events`;
    await timeBuilds(
      bench,
      { events, runs: 1 },
      { [`\`build\`, ${size}`]: [], [`\`build --json\`, ${size}`]: ["--json"] },
    );
    if (events > LARGE) continue;
    for (const shape of OTHER_SHAPES)
      await timeBuilds(bench, { events, runs: 1, shape }, { [`\`build\`, ${size}, ${shape}`]: [] });
    await timeBuilds(
      bench,
      { events, runs: JOINED_RUNS },
      { [`\`build --join\`, ${size} in ${JOINED_RUNS} runs`]: ["--join"] },
    );
    const runs = Math.min(MOST_SMALL_RUNS, Math.ceil(events / 100));
    await timeBuilds(
      bench,
      { events, runs },
      { [`\`build --all\`, ${size} in ${runs.toLocaleString("en")} runs`]: ["--all"] },
    );
  }
};

interface Input {
  events: number;
  runs: number;
  shape?: Shape;
}

/** Times each build into an empty book. */
async function timeBuilds({ scratch, report }: Bench, input: Input, builds: Record<string, string[]>): Promise<void> {
  const dir = join(scratch, "build");
  const paths = Array.from({ length: input.runs }, (_, index) => join(dir, `events/${index}.ndjson`));
  for (const [seed, path] of paths.entries()) writeRun(path, Math.ceil(input.events / input.runs), input.shape, seed);
  // A first read of files this large can come from the disk, which would flatter the ratio.
  if (input.events >= LARGE) timeNode([FLOOR, ...paths]);
  for (const [work, flags] of Object.entries(builds)) {
    const timings = await compare(
      input.events >= LARGE ? 1 : 3,
      () => {
        rmSync(join(dir, "book"), { recursive: true, force: true });
        return timeNode([BIN, "build", "--dir", dir, ...flags]);
      },
      () => timeNode([FLOOR, ...paths]),
    );
    report({ work, baselineName: "floor", ...timings });
  }
  rmSync(dir, { recursive: true });
}
