import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeRun } from "../generate.js";
import { BIN, compare, FLOOR, type Suite, type Timing, timeNode } from "../harness.js";

const ROUNDS = 3;
const VARIANTS = [
  "",
  "--json",
  "--format csv",
  "--format html",
  "--format journal",
  "--format journal --by day",
  "--format beancount",
  "--format journal-csv",
  "--since 2026-11-02T08:00Z --until 2026-11-02T08:01Z",
];

export const run: Suite = async ({ sizes, scratch, report }) => {
  const dir = join(scratch, "report");
  const path = join(dir, "events", "run.ndjson");
  const timeCommand = (command: string): Timing => timeNode([BIN, ...command.split(" "), "--dir", dir]);
  for (const size of sizes) {
    writeRun(path, size);
    timeCommand("build");
    for (const flags of VARIANTS) {
      const command = `report ${flags}`.trim();
      const timings = await compare(
        ROUNDS,
        () => timeCommand(command),
        () => timeNode([FLOOR, path]),
      );
      report({
        work: `\`${command}\`, ${size.toLocaleString("en-US")} events`,
        baselineName: "parsing the run",
        ...timings,
      });
    }
    rmSync(dir, { recursive: true });
  }
};
