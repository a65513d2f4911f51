import { readFileSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { assembleReceipts } from "haia-trace";
import { createFileEventReader } from "haia-trace/file";
import { writeRun } from "../../bench/generate.js";
import { anyEvents, anyTemplate, SEED } from "../support/arbitraries.js";
import { project } from "../support/projects.js";

/** Large enough for worker threads. */
const LARGE = 16_000;

function expectSameAsLibrary({ receipts, unassigned }, events, template) {
  const isSame = JSON.stringify({ receipts, unassigned }) === JSON.stringify(assembleReceipts(events, template));
  expect(isSame, "the same bytes as assembleReceipts").to.equal(true);
}

describe("the streaming build", () => {
  for (const [at, template] of fc.sample(anyTemplate, { ...SEED, numRuns: 5 }).entries()) {
    it(`agrees with the library on random runs, with random template ${at}`, async () => {
      // Runs that open an operation with the very same event would be taken for copies.
      const runs = fc
        .sample(anyEvents, { seed: at, numRuns: 40 })
        .map((events, run) => events.map((event) => ({ ...event, adapter: `test-${run}` })));
      const { json } = project({ ...runs }, { "t.json": JSON.stringify(template) });
      const answer = await json("build", "--all", "--template", "t.json");
      expect(answer.runs).to.have.length(runs.length);
      for (const run of answer.runs) expectSameAsLibrary(run, runs[run.run], template);
    });
  }

  for (const shape of ["friendly", "shuffled", "one huge operation", "one-event operations"]) {
    it(`agrees with the library on a large run: ${shape}`, async () => {
      const { json, runPath } = project();
      writeRun(runPath("run"), LARGE, shape);
      const [{ template }, { runs }] = await Promise.all([json("template", "show", "x402-buyer"), json("build")]);
      expectSameAsLibrary(runs[0], createFileEventReader(runPath("run")).read(), template);
    });
  }

  it("names the right line for a fault deep in a large run", async () => {
    const { runPath } = project();
    writeRun(runPath("run"), LARGE);
    const lines = readFileSync(runPath("run"), "utf8").split("\n");
    lines[14_999] = lines[14_999].replace('"x402_version":2', '"x402_version":two');
    const { status, stderr } = await project({ run: lines.join("\n") }).run("build");
    expect(status).to.equal(1);
    expect(stderr).to.contain("run.ndjson:15000: the line is not JSON");
  });

  // JSON.parse takes the last of two equal keys.
  const repeats = { context_id: '"other"', occurred_at: '"2020-01-01T00:00:00.000Z"', event_id: '"first"' };
  for (const [key, value] of Object.entries(repeats)) {
    it(`reads a line that repeats ${key} as the library does`, async () => {
      const line = (id, second, more = "") =>
        `{"event_id":"${id}","event_type":"a.b","occurred_at":"2026-01-01T00:00:0${second}.000Z","context_id":"op","seq":0,"adapter":"test",${more}"payload":{}}\n`;
      const template = { template: "t", version: 1, stages: [{ id: "s", required: true, match: [{ event: "a.b" }] }] };
      const { run, runPath } = project(
        { run: line("first", 1) + line("second", 2, `"${key}":${value},`) },
        { "t.json": JSON.stringify(template) },
      );
      const { stdout, stderr } = await run("build", "--template", "t.json", "--json");
      if (key === "event_id") expect(stderr).to.contain("has the same event_id");
      else expectSameAsLibrary(JSON.parse(stdout).runs[0], createFileEventReader(runPath("run")).read(), template);
    });
  }
});
