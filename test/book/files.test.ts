import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { ndjson } from "../support/events.js";
import { listed, onBothDatabases } from "../support/projects.js";
import { seen, standing, TEMPLATES, template } from "./shop.js";

onBothDatabases("the book and its files", (make) => {
  async function shop(runs) {
    const made = await make(runs, TEMPLATES);
    const edit = (name: string, from: string, to: string) =>
      writeFileSync(made.runPath(name), readFileSync(made.runPath(name), "utf8").replaceAll(from, to));
    return { ...made, edit, totals: async () => (await made.ask(standing)).totals };
  }

  it("keeps an id that is not global within its run, through rotation, and knows a copy of the run", async () => {
    const [payment, delivery] = seen("buyer", "op-1");
    const { ask, runPath, totals } = await shop({ a: [payment], b: seen("buyer", "op-1") });
    await totals();
    renameSync(runPath("a"), runPath("a.ndjson-20270104"));
    writeFileSync(runPath("a"), ndjson([delivery]));
    copyFileSync(runPath("b"), runPath("b copy"));
    expect(await totals()).to.eql(["paid 20 ×2"]);
    expect((await ask((book) => listed(book.summaries()))).map(({ completeness }) => completeness)).to.eql([
      "full",
      "full",
    ]);
  });

  it("lets an edit win over a backup, move an event to another operation, and be undone", async () => {
    const { runPath, edit, totals } = await shop({ a: seen("buyer", "global-1") });
    copyFileSync(runPath("a"), runPath("backup"));
    await totals();
    edit("a", '"10"', '"125"');
    expect(await totals()).to.eql(["paid 125 ×1"]);
    edit("a", "global-1", "global-2");
    expect(await totals()).to.eql(["paid 125 ×1"]);
    edit("a", '"125"', '"10"');
    edit("a", "global-2", "global-1");
    expect(await totals()).to.eql(["paid 10 ×1"]);
  });

  it("sees an edit that came with an append, and keeps an event that was deleted from its file", async () => {
    const [first, second] = [seen("buyer", "1"), seen("buyer", "2", { amount: "20" })];
    const { runPath, totals } = await shop({ a: [...first, ...second] });
    await totals();
    writeFileSync(
      runPath("a"),
      ndjson([...second, ...seen("buyer", "3"), ...seen("buyer", "4")]).replace('"20"', '"50"'),
    );
    expect(await totals()).to.eql(["paid 80 ×4"]);
  });

  const clashes = {
    "an appended line": ({ runPath }, text) => appendFileSync(runPath("a"), text),
    "another run": ({ runPath }, text) => writeFileSync(runPath("b"), text),
    "the file that follows a rotation": ({ runPath }, text) =>
      renameSync(runPath("a"), runPath("a.ndjson.1")) ?? writeFileSync(runPath("a"), text),
  };
  for (const [where, write] of Object.entries(clashes)) {
    it(`refuses other content under a known id in ${where}, and counts the rest`, async () => {
      const events = seen("buyer", "global-1");
      const made = await shop({ a: events, c: seen("buyer", "2") });
      await made.totals();
      write(made, ndjson(events).replace('"10"', '"99"'));
      const { totals, unreadable } = await made.ask(standing);
      expect(totals).to.eql(["paid 20 ×2"]);
      expect(unreadable[0].reason).to.contain("has the same event_id");
    });
  }

  it("reports a run that cannot be read and a file that is not read, until they are mended", async () => {
    const packed = gzipSync(ndjson(seen("buyer", "3")));
    const { ask, runPath, edit } = await shop({
      a: seen("buyer", "1"),
      b: `${ndjson(seen("buyer", "2"))}oops\n`,
      "c.ndjson.gz": packed.subarray(0, 60),
      "d.ndjson.zst": "",
    });
    const before = await ask(standing);
    expect([before.totals, before.unreadable.map(({ run }) => run)]).to.eql([["paid 10 ×1"], ["b", "c"]]);
    expect(before.warnings.join("\n")).to.match(/b\.ndjson:3: the line is not JSON[\s\S]*d\.ndjson\.zst is not read/);
    edit("b", "oops\n", "");
    writeFileSync(runPath("c.ndjson.gz"), packed);
    rmSync(runPath("d.ndjson.zst"));
    expect(await ask(standing)).to.deep.include({ totals: ["paid 30 ×3"], warnings: [] });
  });

  it("judges again when a template changes, comes or goes, and goes by the last good one meanwhile", async () => {
    const [payment, delivery] = seen("buyer", "later-1");
    const { cwd, ask, totals } = await shop({ a: [payment], b: [delivery] });
    const path = join(cwd, ".trace/templates/buyer.yaml");
    expect(await totals()).to.eql(["paid 10 ×1", "unknown 0 ×1"]);
    writeFileSync(
      path,
      JSON.stringify({ ...template("buyer", { amount: [{ constant: "3" }] }), global_ids: ["later-\\d+"] }),
    );
    expect(await totals()).to.eql(["paid 3 ×1"]);
    writeFileSync(path, "template: [");
    expect(await ask(standing))
      .to.deep.include({ totals: ["paid 3 ×1"] })
      .and.to.have.nested.property("unreadable[0].path", path);
    rmSync(path);
    expect(await ask(standing))
      .to.deep.include({ totals: [] })
      .and.to.have.nested.property("warnings[0]")
      .that.contains("no template claims");
    writeFileSync(path, JSON.stringify(template("buyer")));
    expect(await totals()).to.eql(["paid 10 ×1", "unknown 0 ×1"]);
  });

  it("takes events from an app once, and refuses a bad one or a clash by its index", async () => {
    const { ask } = await shop({});
    const [payment, delivery] = seen("buyer", "1");
    const note = { ...delivery, event_id: "note", context_id: undefined };
    await ask(async (book) => {
      expect(await book.append("app", [payment, note, payment])).to.eql({ accepted: 2, duplicates: 1, rejections: [] });
      const { rejections, ...counts } = await book.append("app", [
        { ...payment, payload: {} },
        "{",
        JSON.stringify(delivery, null, 2),
        note,
      ]);
      expect([counts, rejections.map(({ index }) => index)]).to.eql([{ accepted: 1, duplicates: 1 }, [0, 1]]);
      expect((await listed(book.receipts()))[0].receipt.events).to.eql([payment, delivery]);
    });
  });
});
