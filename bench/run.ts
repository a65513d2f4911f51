// Usage: npm run bench -- [SUITE...] [--sizes 1000,100000]
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, parse } from "node:path";
import { parseArgs } from "node:util";
import type { Row, Suite } from "./harness.js";

const { values, positionals } = parseArgs({
  options: { sizes: { type: "string", default: "1000,100000,1000000" } },
  allowPositionals: true,
});
const suitesUrl = new URL("suites/", import.meta.url);
const suites = positionals.length > 0 ? positionals : readdirSync(suitesUrl).map((file) => parse(file).name);

function duration(ms: number): string {
  if (ms < 1) return `${(ms * 1000).toPrecision(3)} µs`;
  return ms < 999.5 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toPrecision(3)} s`;
}

function report({ work, measured, baselineName, baseline }: Row): void {
  const memory = measured.peakMb === undefined ? "" : `${Math.round(measured.peakMb)} MB`;
  const ratio = `${(measured.ms / baseline.ms).toFixed(2)}x`;
  console.log(
    `| ${work} | ${ratio} | ${baselineName} | ${duration(measured.ms)} / ${duration(baseline.ms)} | ${memory} |`,
  );
}

function reportSize(work: string, bytes: number, baselineName: string, baselineBytes: number): void {
  const sizes = [bytes, baselineBytes].map((size) => `${(size / 1e6).toFixed(1)} MB`).join(" / ");
  console.log(`| ${work} | ${(bytes / baselineBytes).toFixed(2)}x | ${baselineName} | ${sizes} | |`);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log("| Work | Ratio | Baseline | Times | Peak memory |\n|---|---|---|---|---|");
const scratch = mkdtempSync(join(tmpdir(), "haia-trace-bench-"));
try {
  for (const name of suites) {
    const { run }: { run: Suite } = await import(new URL(`${name}.ts`, suitesUrl).href);
    await run({ sizes: values.sizes.split(",").map(Number), scratch, report, reportSize });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
