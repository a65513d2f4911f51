import { rmSync } from "node:fs";
import { join } from "node:path";
import { generateEvents, writeRun } from "../generate.js";
import { BIN, compare, FLOOR, type Suite, type Timing, timeNode } from "../harness.js";

export const run: Suite = async ({ sizes, scratch, report }) => {
  const version = (): Timing => timeNode([BIN, "--version"]);
  report({
    work: "`--version`",
    baselineName: "bare Node",
    ...(await compare(21, version, () => timeNode(["-e", ""]))),
  });

  const dir = join(scratch, "store");
  const path = join(dir, "events/1.ndjson");
  const command =
    (...args: string[]) =>
    (): Timing =>
      timeNode([BIN, ...args, "--dir", dir]);
  const floor = (): Timing => timeNode([FLOOR, path]);
  for (const events of sizes) {
    writeRun(path, events);
    command("build")();
    const stored = `${Math.ceil(events / 4).toLocaleString("en")} stored`;
    const [anyEvent] = generateEvents(events, "shuffled");
    const show = command("receipt", "show", anyEvent?.context_id ?? "");
    report({
      work: `\`receipt show ID\`, ${stored}`,
      baselineName: "`--version`",
      ...(await compare(11, show, version)),
    });
    for (const list of ["receipt list --json", "receipt list"]) {
      report({
        work: `\`${list}\`, ${stored}`,
        baselineName: "floor",
        ...(await compare(3, command(...list.split(" ")), floor)),
      });
    }
    rmSync(dir, { recursive: true });
  }
};
