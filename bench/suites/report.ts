import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeRun } from "../generate.js";
import { BIN, compare, type Suite, type Timing, timeNode } from "../harness.js";

const ROUNDS = 3;
const VARIANTS = [[], ["--json"], ["--format", "csv"], ["--format", "html"]];

export const run: Suite = async ({ sizes, scratch, report }) => {
  const dir = join(scratch, "report");
  const timeCommand = (...args: string[]): Timing => timeNode([BIN, ...args, "--dir", dir]);
  for (const size of sizes) {
    writeRun(join(dir, "events", "run.ndjson"), size);
    for (const flags of VARIANTS) {
      const timings = await compare(
        ROUNDS,
        () => timeCommand("report", ...flags),
        () => timeCommand("build"),
      );
      const work = `\`${["report", ...flags].join(" ")}\`, ${size.toLocaleString("en-US")} events`;
      report({ work, baselineName: "building the receipts", ...timings });
    }
    rmSync(dir, { recursive: true });
  }
};
