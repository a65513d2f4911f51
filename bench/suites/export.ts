import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeRun } from "../generate.js";
import { type Bench, BIN, compare, FLOOR, type Suite, timeNode } from "../harness.js";

/** Near the most that fit in a bundle. */
const MOST_BUNDLED_EVENTS = 40_000;
const MOST_EVENTS_AS_FILES = 100_000;

/** In a process of its own, because this one is blocked while it times another. */
const RECEIVER = `require("node:http")
  .createServer((request, response) => request.resume().on("end", () => response.end()))
  .listen(0, "127.0.0.1", function () { process.stdout.write(String(this.address().port)); });`;

export const run: Suite = async (bench) => {
  const key = join(bench.scratch, "export-key.pem");
  writeFileSync(key, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  for (const size of bench.sizes) {
    const { dir, measure } = prepare(bench, size);
    for (const format of ["csv", "markdown", ...(size <= MOST_EVENTS_AS_FILES ? ["json"] : [])]) {
      await measure(`export --format ${format}`, "export", "--format", format, "--out", join(dir, format));
    }
    const minute = ["--since", "2026-11-02T08:00Z", "--until", "2026-11-02T08:01Z"];
    await measure("list, one minute", "list", ...minute);
    await measure("export --format markdown, one minute", "export", "--format", "markdown", ...minute);
    await measure(
      "export --format csv, one of 24 vendors",
      "export",
      "--format",
      "csv",
      "--resource-host",
      "api3.example.com",
    );
    await measure("export --format csv, a claim for a tenth", "export", "--format", "csv", "--finding", "unknown");
    const receiver = spawn(process.execPath, ["--eval", RECEIVER]);
    try {
      const [port] = await once(receiver.stdout, "data");
      await measure("export --format otlp", "export", "--format", "otlp", "--endpoint", `http://127.0.0.1:${port}`);
    } finally {
      receiver.kill();
    }
  }
  for (const size of new Set(bench.sizes.map((size) => Math.min(size, MOST_BUNDLED_EVENTS)))) {
    const { dir, measure } = prepare(bench, size);
    const bundle = join(dir, "bundle.json");
    await measure("export --format bundle --sign", "export", "--format", "bundle", "--sign", key, "--out", bundle);
    await measure("verify --key", "verify", bundle, "--key", key);
  }
};

interface BuiltRun {
  dir: string;
  measure(work: string, ...args: string[]): Promise<void>;
}

function prepare({ scratch, report }: Bench, size: number): BuiltRun {
  const dir = join(scratch, `export-${size}`);
  const path = join(dir, "events", "run.ndjson");
  writeRun(path, size);
  timeNode([BIN, "build", "--dir", dir]);
  return {
    dir,
    async measure(work, ...args): Promise<void> {
      const timings = await compare(
        3,
        () => timeNode([BIN, "receipt", ...args, "--dir", dir]),
        () => timeNode([FLOOR, path]),
      );
      report({ work: `\`receipt ${work}\`, ${size} events`, baselineName: "parsing the run", ...timings });
    },
  };
}
