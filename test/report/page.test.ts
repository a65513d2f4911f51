import { join } from "node:path";
import { expect } from "chai";
import type { Browser, Page } from "playwright-core";
import { TERMS } from "../support/events.js";
import { findChromium, launch, NO_BROWSER, openReport } from "./browser.js";
import { project, seen } from "./shop.js";

const USDC = { asset: TERMS.asset, network: TERMS.network };
const HOSTILE = `"></script><img src=x onerror="document.title='run'"><!--`;
const isSkipped = !findChromium() && process.env.CI !== "true";

const rows = (page: Page) => page.locator("#payments tbody tr");
const matches = (page: Page) => page.locator("#matches").innerText();
const chart = (page: Page) =>
  page.evaluate(`Chart.getChart(document.querySelector("canvas")).data.datasets
    .map(({ label, data }) => [label, ...data.map(({ x, text }) => x + ": " + text).sort()])`);

async function openFirst(page: Page) {
  await rows(page).first().click();
  await page.locator("dialog[open]").waitFor();
  return page.locator("dialog");
}

describe("report: the page in Chromium", () => {
  let browser: Browser;
  let file: string;
  before(async function () {
    if (isSkipped) {
      console.warn(`\nSkipping the tests of the HTML report. ${NO_BROWSER}`);
      this.skip();
    }
    const usual = Array.from({ length: 30 }, (_, number) =>
      seen("buyer", `op-${number}`, {
        ...USDC,
        amount: "50500000",
        payee: "ann",
        at: `2027-01-${10 + (number % 2) * 10}T10:00:00Z`,
      }),
    );
    const disputed = { ...USDC, amount: "1", payee: "bob", payment_id: "p", at: "2027-01-20T11:00:00Z" };
    const hostile = { asset: HOSTILE, network: HOSTILE, payee: HOSTILE, resource: HOSTILE, reference: HOSTILE };
    const shop = await project({
      a: [...usual, seen("buyer", "disputed", { ...disputed, state: "unknown", delivered: false, fee: "2" })],
      b: [
        seen("seller", "theirs", disputed),
        seen("buyer", HOSTILE, { ...hostile, delivered: false, at: "2027-01-11T10:00:00Z" }),
      ],
    });
    file = await shop.page();
    browser = await launch();
  });
  after(() => browser?.close());

  it("shows exact totals, and charts one asset at a time, with no network", async () => {
    const { page, problems } = await openReport(browser, file);
    expect(await page.locator("#totals .amount").allInnerTexts()).to.eql([
      "1,515.00 USDC",
      "0.000001 USDC",
      "10 units",
      "2 payments",
    ]);
    expect(await chart(page)).to.eql([
      ["paid", "2027-01-10: 757.50 USDC", "2027-01-20: 757.50 USDC"],
      ["unknown", "2027-01-20: 0.000001 USDC"],
    ]);
    await page.locator("#chart-unit").selectOption({ index: 1 });
    expect(await chart(page)).to.eql([["paid", `2027-01-11: 10 units of ${HOSTILE}`]]);
    expect(problems).to.eql([]);
  });

  it("pages, searches and filters the payments", async () => {
    const { page } = await openReport(browser, file);
    expect(await matches(page)).to.equal("1–25 of 32");
    await page.getByRole("button", { name: "Older" }).click();
    expect([await matches(page), await rows(page).count()]).to.eql(["26–32 of 32", 7]);
    await page.getByRole("searchbox").fill("ANN op-2");
    expect(await matches(page)).to.equal("1–11 of 11");
    await page.getByLabel("Money state").selectOption("unknown");
    expect(await matches(page)).to.equal("No payment matches");
    await page.locator("#violation").getByText("List all").click();
    expect((await rows(page).allInnerTexts()).join()).to.match(/^2027-01-20 11:00:00\s+bob[^,]*$/);
  });

  it("opens a payment with each side's timeline and evidence", async () => {
    const { page } = await openReport(browser, file);
    const dialog = await openFirst(page);
    expect(await dialog.locator("h3").allInnerTexts()).to.eql(["buyer partial", "seller full"]);
    await dialog.locator("summary").first().click();
    const text = await dialog.innerText();
    for (const part of ["may pay twice", "No delivery", "the fee is high", "confirms payment", '"fee": "2"']) {
      expect(text).to.include(part);
    }
    await page.keyboard.press("Escape");
    expect(await dialog.isVisible()).to.equal(false);
  });

  it("keeps other parties' text as text", async () => {
    const { page, problems } = await openReport(browser, file);
    await page.getByRole("searchbox").fill("onerror");
    const dialog = await openFirst(page);
    for (const part of [dialog, rows(page), page.locator("#attention"), page.locator("#groups")]) {
      expect(await part.textContent()).to.include(HOSTILE);
    }
    expect([await page.locator("img").count(), problems]).to.eql([0, []]);
  });

  it("follows the dark scheme, and fits a phone", async () => {
    const { page } = await openReport(browser, file, { colorScheme: "dark", viewport: { width: 360, height: 740 } });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    expect(await background()).to.equal("rgb(14, 17, 23)");
    await page.emulateMedia({ colorScheme: "light" });
    expect(await background()).to.equal("rgb(245, 246, 248)");
    await openFirst(page);
    const widths = `[document.documentElement, document.querySelector("dialog")].map((box) => box.scrollWidth)`;
    expect(await page.evaluate(widths)).to.eql([360, 360]);
  });

  it("keeps the chart's heading whole beside an asset that is named by its address", async () => {
    const shop = await project({ run: [seen("buyer", "a"), seen("buyer", "b", { asset: `0x${"ab".repeat(20)}` })] });
    const { page } = await openReport(browser, await shop.page(), { viewport: { width: 360, height: 740 } });
    expect((await page.locator("#chart h2").boundingBox()).height).to.be.below(40);
    expect(await page.evaluate("document.documentElement.scrollWidth")).to.equal(360);
  });

  it("shows the figures where scripts do not run", async () => {
    const { page } = await openReport(browser, file, { javaScriptEnabled: false });
    expect(await page.locator("body").innerText())
      .to.include("1,515.00 USDC")
      .and.include("Outcome unknown");
    expect(await page.locator("#payments").isVisible()).to.equal(false);
  });

  it("says which timelines it leaves out, and keeps those that need attention", async () => {
    const oldest = seen("buyer", "stuck", { state: "unknown" });
    const shop = await project({
      a: [oldest, ...Array.from({ length: 5100 }, (_, number) => seen("buyer", `op-${number}.`))],
    });
    await shop.page();
    const { page, problems } = await openReport(browser, join(shop.cwd, "page.html"));
    expect(await page.locator("#left-out").innerText()).to.include(
      "Timelines are included for 5,000 of 5,101 receipts",
    );
    for (const [operation, text] of [
      ["stuck", "confirms payment"],
      ["op-4000.", "confirms payment"],
      ["op-0.", "leaves out its timeline"],
    ]) {
      await page.getByRole("searchbox").fill(operation);
      expect(await (await openFirst(page)).innerText())
        .to.include(`Operation ${operation}`)
        .and.include(text);
      await page.getByRole("button", { name: "Close" }).click();
    }
    expect(problems).to.eql([]);
  });
});
