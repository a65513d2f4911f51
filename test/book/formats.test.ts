import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect } from "chai";
import { ROOT } from "../support/folders.js";
import { listed, onBothDatabases, project } from "../support/projects.js";
import { brief, standing } from "./shop.js";

// Every later release must open these, so they are never written again.
const FIXTURES = join(ROOT, "test/book/fixtures");

onBothDatabases("a store of format 1", (make) => {
  async function stored(fixture = "format-1") {
    const shop = await make();
    cpSync(join(FIXTURES, fixture), join(shop.cwd, ".trace"), { recursive: true });
    return shop;
  }

  for (const isRunGone of [false, true]) {
    it(`opens whole, with its stored template, ${isRunGone ? "though its run is gone" : "beside its run"}`, async () => {
      const { cwd, run, json } = await stored();
      if (isRunGone) rmSync(join(cwd, ".trace/events"), { recursive: true });
      const { stdout, stderr } = await run("receipt", "show", "order-2");
      expect(stderr).to.equal("");
      expect(stdout).to.match(/PARTIAL {2}order-2[\s\S]*settled: 4000/);
      expect(brief((await json("report")).totals)).to.eql(["paid 5250 ×2", "unknown 900 ×1"]);
    });
  }

  it("keeps a join, and the receipts and assets of a pack that is no longer installed", async () => {
    const { ask, json } = await stored("format-1-joined");
    const totals = await ask((book) => book.totals());
    expect([brief(totals), totals[0].symbol]).to.eql([["paid 5250 ×2", "unknown 900 ×1"], "EUR"]);
    expect(await json("receipt", "show"))
      .to.include({ run: "first+second" })
      .and.to.have.property("receipts")
      .with.length(3);
  });

  it("is reported if it was altered, and nothing of it is believed", async () => {
    const { cwd, ask } = await stored();
    rmSync(join(cwd, ".trace/events"), { recursive: true });
    const path = join(cwd, ".trace/receipts/shop-order/shop-order.0659aec794796af6.ndjson");
    writeFileSync(path, readFileSync(path, "utf8").replaceAll('"900"', '"100"'));
    const { totals, unreadable } = await ask(standing);
    expect([totals, unreadable[0].run]).to.eql([[], "shop-order"]);
  });
});

describe("a book of format 1", () => {
  const kept = () =>
    project({}, { ".trace/book/book.sqlite": gunzipSync(readFileSync(join(FIXTURES, "book-1.sqlite.gz"))) });

  it("opens whole, with no run and no pack", async () => {
    await kept().ask(async (book) => {
      expect(await standing(book)).to.deep.include({
        totals: ["paid 5250 ×2", "unknown 900 ×1"],
        findings: ["unknown"],
        warnings: [],
      });
      expect((await listed(book.receipts({ operation: "order-2" })))[0].receipt.events).to.have.length(3);
    });
  });

  it("is refused by name once a newer release has changed it", async () => {
    const { ask, run } = kept();
    await ask((book) => book.write((writer) => writer.remember("book.format", 99)));
    expect(await run("report"))
      .to.include({ status: 1 })
      .and.to.have.property("stderr")
      .that.contains("format 99");
  });
});
