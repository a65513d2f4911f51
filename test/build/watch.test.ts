import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "chai";
import { spawnCli } from "../support/cli.js";
import { buyerPayment, ndjson } from "../support/events.js";
import { project } from "../support/projects.js";

describe("build --watch", () => {
  let child: ReturnType<typeof spawnCli>;
  afterEach(() => child.kill());

  /** Returns a function that waits for an update whose description is the one given. */
  function watch(cwd: string, ...flags: string[]) {
    child = spawnCli(["build", "--watch", "--json", ...flags], { cwd });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    return async (wanted: RegExp) => {
      for (;;) {
        const update = JSON.parse((await lines.next()).value);
        const runs = update.runs.map(({ run, full, partial }) => `${run}: ${full} full, ${partial} partial`);
        if (wanted.test([...runs, ...update.errors].join("; "))) return update;
      }
    };
  }

  it("waits for a first run, and keeps the book and the totals current", async () => {
    const { cwd, runPath, json } = project();
    const until = watch(cwd);
    await until(/^$/);
    const events = buyerPayment("op");
    mkdirSync(join(cwd, ".trace/events"), { recursive: true });
    appendFileSync(runPath("1"), ndjson(events.slice(0, 2)));
    await until(/^1: 0 full, 1 partial$/);
    appendFileSync(runPath("1"), ndjson(events.slice(2)));
    const { runs } = await until(/^1: 1 full, 0 partial$/);
    expect(runs[0].totals[0]).to.include({ state: "paid", amount: "10000" });
    expect(await json("receipt", "list")).to.nested.include({ "receipts[0].completeness": "full", "stale.length": 0 });
  });

  it("takes up an earlier run when it grows, and outlives a bad line in another", async () => {
    const { cwd, runPath } = project({ 1: buyerPayment("a"), 2: buyerPayment("b") });
    const until = watch(cwd);
    await until(/^2: 1 full, 0 partial$/);
    appendFileSync(runPath("2"), "oops\n");
    appendFileSync(runPath("1"), ndjson(buyerPayment("c")));
    await until(/^1: 2 full, 0 partial; .*2\.ndjson:4: the line is not JSON/);
    writeFileSync(runPath("2"), ndjson(buyerPayment("d", "lost")));
    expect((await until(/2: 1 full, 1 partial$/)).errors).to.eql([]);
  });

  it("joins a run that appears, and builds again when a template changes", async () => {
    const [creating, ...rest] = buyerPayment("op");
    const template = (event) =>
      `template: t\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: ${event} }] }]`;
    const { cwd, runPath, json } = project({ 1: [creating] }, { "t.yaml": template("x402.payment.responded") });
    const until = watch(cwd, "--join", "--template", "t.yaml");
    await until(/^1: 0 full, 1 partial$/);
    writeFileSync(runPath("2"), ndjson(rest));
    await until(/^1\+2: 1 full, 0 partial$/);
    writeFileSync(join(cwd, "t.yaml"), template("app.never"));
    await until(/^1\+2: 0 full, 1 partial$/);
    expect((await json("receipt", "show")).receipts[0].missing[0].expected_events).to.eql(["app.never"]);
  });

  it("ends when nobody reads it", async () => {
    child = spawnCli(["build", "--watch"], { cwd: project({ 1: buyerPayment("op") }).cwd });
    child.stdout.destroy();
    expect(await once(child, "exit")).to.eql([0, null]);
  });
});
