import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { tempDir } from "../support/folders.js";
import { skipWithout } from "../support/postgres.js";
import { launch, PROGRAMS, Tab } from "./browser.js";
import { bookOf, fileUrl, HOSTILE, hex, liveServer, MONTH } from "./month.js";

const ROWS = "#payments tbody tr";
const FOCUS_IS_ON_FIRST_ROW = `(() => {
  const { top, bottom } = document.activeElement.getBoundingClientRect();
  return document.activeElement === document.querySelector("#payments tbody a") && top >= 0 && bottom <= innerHeight;
})()`;

// The script is the same for both sources, and sources.test.ts compares their answers.
const SOURCES = process.env.HAIA_TRACE_SOAK ? ["file", "live"] : ["file"];
const CASES = (["Chromium", "Firefox"] as const).flatMap((name) => SOURCES.map((source) => ({ name, source })));

for (const { name, source } of CASES) {
  describe(`the ${source} page in ${name}`, () => {
    const downloads = tempDir();
    let [book, server, browser] = [];
    let tab: Tab;
    before(async function () {
      skipWithout(name, PROGRAMS[name], this);
      [book, browser] = await Promise.all([bookOf(MONTH), launch(name, downloads)]);
      server = source === "live" ? await liveServer(book) : undefined;
      tab = await Tab.open(browser, server?.url ?? (await fileUrl(book)));
    });
    beforeEach(() => tab.visit(""));
    afterEach(() => expect(tab.problems.splice(0)).to.eql([]));
    after(() => Promise.all([browser?.close(), server?.close(), book?.close()]));

    async function download(selector: string, file: string) {
      const path = join(downloads, file);
      rmSync(path, { force: true });
      await tab.click(selector, "Download CSV");
      while (!(existsSync(path) && readFileSync(path, "utf8").endsWith("\n"))) await sleep(20);
      return readFileSync(path, "utf8").trim().split("\r\n");
    }

    async function search(words: string) {
      await tab.page.type("[name=search]", words);
      await tab.press("Enter");
    }

    it("keeps directions apart, gives one asset one card, and puts labelled test money last", async () => {
      const cards = await tab.texts("#totals article");
      expect(cards[0]).to.equal(
        "Money out · USDC on Base paid 1,403.00 USDC 45 payments unknown 10.500001 USDC 8 payments",
      );
      expect(cards[2]).to.equal("Money in · USDC on Base paid 0.50 USDC 2 payments");
      expect(cards.slice(4)).to.eql([
        "Money out · test USDC on Base Sepolia test money paid 56,000.00 test USDC 14 payments",
      ]);
      expect((await tab.texts("#groups th a")).slice(0, 4)).to.eql(
        ["markets", "gpu", "filings", "search"].map((host) => `${host}.example.com`),
      );
      expect((await tab.texts(".kind")).at(-1))
        .to.include("Paid but not delivered test money")
        .and.include("4,000.00 test USDC");
      expect(await tab.text(ROWS)).not.to.include("sandbox");
      await tab.visit("page=3");
      expect((await tab.texts("td.amount")).slice(-14)).to.eql(Array(14).fill("4,000.00 test USDC"));
    });

    it("lists a day's doubtful payments from its bar, from dates or from a search", async () => {
      const doubtful = "10.50 USDC unknown · 7 payments";
      await tab.click("#chart svg a", "2026-11-18");
      expect(await tab.texts("#list-totals .sum")).to.eql(["4.50 USDC paid · 3 payments", doubtful]);
      await tab.click("#list-totals .sum", "unknown");
      expect([await tab.text("#list-totals .sum"), (await tab.texts(ROWS)).length]).to.eql([doubtful, 7]);

      await tab.visit("");
      for (const field of ["since", "until"]) {
        await tab.page.type(`[name=${field}]`, "11182026");
        await tab.press("Enter");
      }
      await tab.page.select("[name=money]", "unknown");
      await tab.drawn();
      expect([await tab.hash(), await tab.text("#list-totals .sum")]).to.eql([
        "#since=2026-11-18&until=2026-11-18&money=unknown",
        doubtful,
      ]);

      await tab.visit("money=unknown");
      await search("Nov 18");
      expect(await tab.text("#list-totals .sum")).to.equal(doubtful);
      expect(await tab.text("#payments .chips")).to.include("on 18 November");
    });

    it("totals what one vendor was paid and did not deliver, with references to download", async () => {
      await tab.click("#groups th a", "gpu.example.com");
      expect(await tab.text("#list-totals .sum")).to.equal("164.00 USDC paid · 41 payments");
      await tab.click(".kind header a", "List all");
      expect(await tab.text("#list-totals .sum")).to.equal("16.00 USDC paid · 4 payments");
      const references = [3, 2, 1, 0].map((number) => hex(`gpu-${number}`));
      expect(await tab.texts("td.reference")).to.eql(references);
      const [headings, ...lines] = (await download("#payments button", "payments.csv")).map((line) => line.split(","));
      const column = (title: string) => lines.map((cells) => cells[headings.indexOf(title)]);
      expect([column("reference"), column("amount")]).to.eql([references, ["4", "4", "4", "4"]]);
      await tab.click("#payments button", "Copy references");
      await tab.page.waitForFunction(`document.body.innerText.includes("Copied 4 references")`);
    });

    it("gives each view an address, which a reload keeps and Back leaves", async () => {
      await tab.click("#groups .tabs a", "tag team");
      await tab.click("#groups th a", "legal");
      await tab.click("td.for a");
      const before = await tab.texts("#payments, #detail");
      expect(await tab.hash()).to.match(/by=tag:team.*tag=team=legal.*operation=filing-9/);
      await tab.page.reload();
      await tab.drawn();
      expect(await tab.texts("#payments, #detail"))
        .to.eql(before)
        .and.have.length(2);
      await tab.back();
      expect(await tab.texts("#payments, #detail")).to.eql([before[0]]);
      await tab.back();
      expect(await tab.text("#range")).to.equal("1–25 of 71");
    });

    it("prints a whole list with its filter named, and a whole payment", async function () {
      skipWithout("pdftotext", PROGRAMS.pdftotext, this);
      await tab.visit("resource-host=gpu.example.com");
      const list = await tab.printed();
      expect(list).to.include("Onlyhostgpu.example.com").and.include("1–41of41");
      for (let number = 0; number < 41; number++) expect(list).to.include(hex(`gpu-${number}`));
      await tab.visit(`operation=ARC:${hex("escrow", 40)}`);
      await tab.page.$$eval("details", (all) => all.map((details) => details.toggleAttribute("open")));
      const payment = await tab.printed();
      expect(payment.match(/"tx_hash"/g)).to.have.length(5);
      expect(payment).not.to.include("Needsattention");
    });

    it("says what failed and what to do, counting findings by reason", async () => {
      expect(await tab.texts('[data-kind="unknown"] .reason')).to.include.members([
        "5 insufficient_funds",
        "2 invalid_signature",
      ]);
      await tab.visit("operation=gpu-0");
      expect(await tab.text("#detail .finding"))
        .to.include("Paid but not delivered")
        .and.include("the body was cut")
        .and.include(`quote transaction ${hex("gpu-0")}`);
      expect(await tab.text(".stages .bad")).to.include("The goods were not delivered");
      await tab.visit("operation=filing-0");
      expect(await tab.text("#detail .finding code")).to.match(/^haia-trace x402 reconcile/);
      expect(await tab.text("#detail")).not.to.match(/`|\bRUN\b|[{}]/);
    });

    it("gives an escrow's movements in USDC, each in its own month", async () => {
      await tab.visit("direction=relayed&by=month");
      expect(await tab.texts("#groups tr")).to.have.length(2);
      await tab.click("td.time");
      expect(await tab.texts(".movements .amount")).to.have.members(["100.00 USDC", "40.00 USDC", "25.00 USDC"]);
      expect(await tab.text("#detail")).not.to.match(/\b\d+000000\b/);
    });

    it("closes nothing on a double-click or a drag", async () => {
      await tab.click("td.time", "", { count: 2 });
      await tab.page.waitForSelector("dialog[open]");
      // Where the second click lands once the panel has had time to open.
      await tab.page.$eval("#shade", (shade) =>
        shade.dispatchEvent(new MouseEvent("click", { detail: 2, bubbles: true })),
      );
      const { x, y, width, height } = await (await tab.find("#detail .id")).boundingBox();
      await tab.page.mouse.move(x + width - 1, y + height / 2);
      await tab.page.mouse.down();
      await tab.page.mouse.move(20, y + height / 2, { steps: 3 });
      await tab.page.mouse.up();
      expect(await tab.page.evaluate("String(getSelection())")).to.include(hex("quote-0").slice(30, 60));
      expect(await tab.text("#detail h2")).to.equal("1,234.50 USDC paid");
      await tab.press("Escape");
      expect([await tab.texts("#detail"), await tab.page.evaluate(FOCUS_IS_ON_FIRST_ROW)]).to.eql([[], true]);
    });

    it("moves the focus and the view to the first row", async () => {
      for (const [selector, text, range] of [
        [".pager a", "Older", "26–50 of 71"],
        [".kind header a", "List all", "1–9 of 9"],
      ]) {
        await (await tab.find(selector, text)).focus();
        await tab.press("Enter");
        expect([await tab.text("#range"), await tab.page.evaluate(FOCUS_IS_ON_FIRST_ROW)]).to.eql([range, true]);
      }
    });

    it("sorts the whole list by a column", async () => {
      await tab.click("th.amount a");
      expect((await tab.texts("td.amount"))[0]).to.equal("1,234.50 USDC");
      await tab.press("Enter");
      expect([await tab.hash(), (await tab.texts("td.amount"))[0]]).to.eql(["#sort=amount", "0.000001 USDC"]);
    });

    it("counts the challenges that nobody paid", async () => {
      expect(await tab.text("#challenges tbody tr")).to.equal("/weather 9 2 7");
      expect((await download("#challenges button", "challenges.csv"))[1]).to.equal("/weather,9,2,7");
    });

    it("keeps other parties' text as text, on the page and in a spreadsheet", async () => {
      await search("onerror");
      expect((await download("#payments button", "payments.csv"))[1])
        .to.include(`,"'=1+""></script>`)
        .and.not.match(/,"?=/);
      await tab.click("td.for a");
      for (const part of ["#totals", "#attention", "#groups", ROWS, "#detail"])
        expect(await tab.text(part), part).to.include(HOSTILE);
      expect(await tab.page.$("img")).to.equal(null);
    });

    it("shows no figures under an address that it cannot read", async () => {
      await tab.visit("mony=paid");
      expect([await tab.text("#trouble"), await tab.texts("#totals, #payments")]).to.eql([
        'This view cannot be shown: an address cannot name "mony"; did you mean "money"? Show everything',
        [],
      ]);
      await tab.click("#trouble a");
      expect(await tab.text("#range")).to.equal("1–25 of 71");
    });

    it("fits 320 px", async () => {
      await tab.page.setViewport({ width: 320, height: 640 });
      await tab.visit("by=payee&operation=gpu-0");
      const overflows = await tab.page.$$eval("html, dialog, .card", (all) =>
        all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id || box.tagName),
      );
      await tab.page.setViewport({ width: 1280, height: 900 });
      expect(overflows).to.eql([]);
    });
  });
}
