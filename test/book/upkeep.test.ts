import { appendFileSync, closeSync, existsSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { ndjson } from "../support/events.js";
import { listed, onBothDatabases, project } from "../support/projects.js";
import { seen, standing, TEMPLATES, UNKNOWN } from "./shop.js";

onBothDatabases("keeping the book", (make) => {
  it("closes a finding by an event, and opens another for evidence of another kind", async () => {
    const { run, json, ask, runPath } = await make({ a: seen("buyer", "global-1", UNKNOWN) }, TEMPLATES);
    const [{ id }] = (await json("report")).findings;
    expect(await run("finding", "ack", id, "f_nonsense")).to.include({ status: 1 });
    expect((await json("finding", "ack", id, "--note", "asked")).acknowledged[0]).to.include({ id, note: "asked" });
    appendFileSync(runPath("b"), ndjson(seen("buyer", "global-1", UNKNOWN)));
    expect((await run("report", "--check")).status).to.equal(0);
    appendFileSync(runPath("b"), ndjson(seen("buyer", "global-1", { ...UNKNOWN, fee: "5" })));
    expect((await ask(standing)).findings).to.eql(["violation"]);
  });

  it("moves to another book whole, with its findings' ids and acknowledgements", async () => {
    const runs = {
      a: [...seen("buyer", "global-1", UNKNOWN), ...seen("buyer", "op-1")],
      b: [...seen("seller", "global-1", { fee: "5" }), ...seen("buyer", "op-2", UNKNOWN)],
    };
    const from = await make({ ...runs, copy: runs.a }, TEMPLATES);
    const all = (shop) =>
      shop.ask(async (book) => [
        await book.totals(),
        (await listed(book.findings({ includeAcknowledged: true }))).map(({ id, acknowledged }) => [id, acknowledged]),
      ]);
    await from.run("finding", "ack", (await all(from))[1][0][0]);
    rmSync(join(from.cwd, ".trace/events"), { recursive: true });

    const { stdout } = await from.run("book", "export");
    expect(stdout.trim().split("\n")).to.have.length(runs.a.length + runs.b.length + 1);
    expect(await all(project({ all: stdout }, TEMPLATES))).to.eql(await all(from));

    await from.ask((book) => book.append("c", seen("buyer", "op-1")));
    expect((await from.run("book", "export")).stderr).to.contain("--out FOLDER");
    const to = await make({}, TEMPLATES);
    await from.run("book", "export", "--out", join(to.cwd, ".trace/events"));
    expect(await all(to)).to.eql(await all(from));
  });

  it("forgets what came only from one run, until it is built by name", async () => {
    const shared = seen("buyer", "global-1");
    const { run, ask } = await make({ a: [shared[0], ...seen("buyer", "2", UNKNOWN)], b: shared }, TEMPLATES);
    expect((await run("book", "forget", "a")).stdout).to.contain("2 events");
    const { totals, findings, warnings } = await ask(standing);
    expect([totals, findings]).to.eql([["paid 10 ×1"], []]);
    expect(warnings.join()).to.contain("was forgotten");
    expect((await run("build", "--all")).stdout).to.contain("Built run b");
    await run("build", "a");
    expect(await ask(standing)).to.deep.include({ totals: ["paid 10 ×1", "unknown 10 ×1"], warnings: [] });
  });

  it("prunes only old files that it holds whole and that nobody has open", async () => {
    const at = (day: number, name: string) => seen("buyer", name, { at: `2026-12-0${day}T09:00:00Z` });
    const runs = {
      old: at(1, "1"),
      open: at(1, "2"),
      torn: `${ndjson(at(1, "3"))}{"event_id":"x`,
      recent: [...at(1, "4"), ...at(9, "5")],
    };
    const { json, ask, runPath } = await make(runs, TEMPLATES);
    const writer = openSync(runPath("open"), "a");
    const { deleted, kept } = await json("book", "prune", "--before", "2026-12-05").finally(() => closeSync(writer));
    expect([deleted.length, kept.length]).to.eql([1, 2]);
    expect(Object.keys(runs).filter((name) => !existsSync(runPath(name)))).to.eql(["old"]);
    expect((await ask(standing)).totals).to.eql(["paid 50 ×5"]);
    expect((await json("build", "old")).runs[0].full).to.equal(1);
  });
});
