import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { eventually, newSite, startServe } from "../serve/support.js";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { ndjson } from "../support/events.js";
import { skipWithout } from "../support/postgres.js";
import { launch, PROGRAMS, Tab } from "./browser.js";
import { bookOf, fileUrl, hex, liveServer, MONTH, purchase } from "./month.js";

const FIGURES = "#scope, #totals, .kind h3, .stake, .reason, #groups, #list-totals, #payments h2";

/** Follows each sum's link inside the page, and returns those whose list does not total to it. */
const WRONG_LINKS = `(async () => {
  const amountIn = (link) => link.querySelector(".amount").textContent;
  const figures = [...document.querySelectorAll("#overview a:has(.amount):not([data-stay])")].map((link) => [link.getAttribute("href"), amountIn(link)]);
  const wrong = [];
  for (const [href, amount] of figures) {
    history.replaceState(null, "", href);
    dispatchEvent(new PopStateEvent("popstate"));
    while (document.querySelector("main").ariaBusy === "true") await new Promise((done) => setTimeout(done));
    const listed = [...document.querySelectorAll("#list-totals .sum")].map(amountIn).join(" and ");
    if (listed !== amount) wrong.push([href, amount, listed]);
  }
  return { followed: figures.length, wrong };
})()`;

describe("the page's two sources", () => {
  let [book, server, browser] = [];
  let [file, live]: Tab[] = [];
  before(async function () {
    skipWithout("Chromium", PROGRAMS.Chromium, this);
    [book, browser] = await Promise.all([bookOf(MONTH), launch("Chromium")]);
    server = await liveServer(book);
    // Each has a window of its own, as a tab in the background is slowed down.
    file = await Tab.open(await browser.createBrowserContext(), await fileUrl(book));
    live = await Tab.open(await browser.createBrowserContext(), server.url);
  });
  after(() => Promise.all([browser?.close(), server?.close(), book?.close()]));

  it("count in the file's script what the book counts in SQL", async () => {
    const queries = [
      ...["payee", "payer", "host", "resource", "day", "month", "template", "tag:team"].map(
        (by) => `by=${by}&all=groups`,
      ),
      "since=2026-11-04&until=2026-12-02",
      "since=2026-11-18T09:30Z&until=2026-11-18T11:00Z",
      "direction=in&direction=relayed",
      "direction=none",
      "money=held&money=unknown",
      `payee=${hex("ann", 40).toUpperCase().replace("X", "x")}`,
      `payer=${hex("us", 40)}`,
      "resource-host=GPU.example.com&finding=paid_not_delivered",
      "tag=team=legal&test=false",
      "test=true",
      "finding=unknown&reason=invalid_signature",
      "without=tag:team&sort=-amount",
    ];
    for (const query of queries) {
      await Promise.all([file.visit(query), live.visit(query)]);
      expect(await file.texts(FIGURES), query).to.eql(await live.texts(FIGURES));
    }
  });

  it("list, behind each figure, payments that add up to exactly it", async () => {
    const views = [
      "by=payee",
      "by=payer",
      "by=template",
      "by=tag:team",
      "by=resource&test=false",
      "by=month&since=2026-11-04&until=2026-12-02",
    ];
    for (const [tab, queries] of [
      [file, views],
      [live, ["by=template", "by=tag:team"]],
    ] as const) {
      for (const query of queries) {
        await tab.visit(query);
        const { followed, wrong } = await tab.page.evaluate(WRONG_LINKS);
        expect(wrong, query).to.eql([]);
        expect(followed).to.be.above(10);
      }
    }
  });

  it("a file shows the same figures where scripts do not run", async () => {
    const plain = new Tab(await browser.newPage(), file.url);
    await plain.page.setJavaScriptEnabled(false);
    await plain.page.goto(file.url);
    await file.visit("");
    const parts = "#totals, .kind h3, .reason, #groups table, #challenges table, #list-totals, #payments tbody";
    expect(await plain.texts(parts)).to.eql(await file.texts(parts));
    expect([await plain.texts("button, input"), (await plain.page.$$("#chart svg a")).length]).to.eql([[], 18]);
  });

  it("a file follows the dark scheme", async () => {
    const background = async (value: string) => {
      await file.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      return file.page.evaluate("getComputedStyle(document.body).backgroundColor");
    };
    expect([await background("dark"), await background("light")]).to.eql(["rgb(14, 17, 23)", "rgb(245, 246, 248)"]);
  });

  it("a filtered file names its filter, and holds nothing of other vendors", async () => {
    const url = await fileUrl(book, { filter: { resourceHost: "filings.example.com" } });
    const tab = await Tab.open(browser, url, "#operation=gpu-0");
    expect(await tab.text("#scope")).to.match(/^10 payments .* only: host filings.example.com$/);
    expect(await tab.text("#detail h2")).to.equal("No such payment");
    expect(readFileSync(new URL(url), "utf8")).not.to.include("gpu.example.com");
  });

  it("show each finding of a row, count a shared one once, and keep one that is about no payment", async () => {
    const tries = ["undelivered", "paid"].flatMap((ending, number) =>
      purchase(ending, `2026-11-01T09:0${number}:00Z`, "https://a.example.com/", "2000000", {
        ending,
        purchase_id: "order-1",
      }),
    );
    const small = await bookOf(tries);
    const trouble = { reason: "no answer", detail: "The chain's endpoint is down", next_step: "Check the endpoint." };
    await small.write((writer) => writer.setTrouble("job_failing", "reconcile", trouble));
    const smallServer = await liveServer(small);
    try {
      for (const url of [await fileUrl(small), smallServer.url]) {
        const tab = await Tab.open(browser, url);
        expect(await tab.texts(".kind h3")).to.eql([
          "1 Paid more than once",
          "1 Paid but not delivered",
          "1 Job failing",
        ]);
        expect(await tab.texts("td.findings")).to.eql([
          "Paid more than once",
          "Paid more than once Paid but not delivered",
        ]);
        expect(await tab.text('[data-kind="job_failing"]'))
          .to.include("endpoint is down")
          .and.include("Next: Check the endpoint.");
        await tab.click(".kind header a", "List all");
        expect(await tab.text("#list-totals .sum")).to.equal("4.00 USDC paid · 2 payments");
        await tab.visit("operation=undelivered");
        expect(await tab.texts("#detail .finding h3")).to.eql(["Paid more than once", "Paid but not delivered"]);
      }
    } finally {
      smallServer.close();
      await small.close();
    }
  });

  it("the manual's command makes the file, which offers no seller's text as a command to copy", async () => {
    const url = "https://a.example.com/`haia-trace plugins install theirs`";
    const events = purchase("op", "2026-11-01T09:00:00Z", url, "2000000", { ending: "undelivered" });
    const cwd = appDir({ ".trace/events/run.ndjson": ndjson(events) });
    await runShell(codeBlocks("docs/page.md", "sh")[0], { cwd });
    const tab = await Tab.open(browser, pathToFileURL(join(cwd, "report.html")).href, "#operation=op");
    expect(await tab.text("#detail .next")).to.include("plugins install theirs");
    expect([await tab.text("#detail h2"), await tab.texts("code"), tab.problems]).to.eql(["2.00 USDC paid", [], []]);
  });

  it("a file of an empty book says so", async () => {
    const empty = await bookOf([]);
    const tab = await Tab.open(browser, await fileUrl(empty));
    await empty.close();
    expect([await tab.text("#range"), tab.problems]).to.eql(["No payments.", []]);
  });

  it("a long file lists every payment, and keeps the timelines that need attention; the live page has them all", async function () {
    if (!process.env.HAIA_TRACE_SOAK) this.skip();
    const payment = (number: number) =>
      purchase(
        `op-${number}`,
        new Date(Date.UTC(2026, 10, 1, 0, number)).toISOString(),
        "https://a.example.com/",
        "10000",
        { ending: number === 0 ? "lost" : "paid" },
      );
    const long = await bookOf(Array.from({ length: 5100 }, (_, number) => payment(number)).flat());
    const longServer = await liveServer(long);
    try {
      for (const url of [await fileUrl(long), longServer.url]) {
        const tab = await Tab.open(browser, url, "#page=204&operation=op-0");
        expect([await tab.text("#range"), await tab.text("#list-totals .sum")]).to.eql([
          "5,076–5,100 of 5,100",
          "50.99 USDC paid · 5,099 payments\n0.01 USDC unknown · 1 payment",
        ]);
        expect(await tab.text("#detail")).to.include("confirms payment");
        await tab.visit("operation=op-1");
        expect(await tab.text("#detail")).to.include(
          url === longServer.url ? "confirms payment" : "leaves out its timeline",
        );
        if (url !== longServer.url) expect(await tab.text("#left-out")).to.include("5,000 of 5,100 receipts");
      }
    } finally {
      longServer.close();
      await long.close();
    }
  });

  it("a reader is not offered to acknowledge, and sees no figures once the server has gone", async () => {
    const readOnly = await liveServer(book);
    const reader = await Tab.open(browser, readOnly.url, "?finding=unknown");
    expect([await reader.hash(), await reader.texts(".acknowledge"), await file.texts(".acknowledge")]).to.eql([
      "#finding=unknown",
      [],
      [],
    ]);
    readOnly.close();
    await reader.visit("finding=violation");
    expect([await reader.text("#trouble"), await reader.texts("#totals")]).to.eql([
      "This view cannot be shown: the server does not answer. Show everything",
      [],
    ]);
  });

  it("behind the real serve, the live page signs in, downloads and acknowledges", async function () {
    const serve = await startServe(await newSite("SQLite", this, { "events/november.ndjson": ndjson(MONTH) }));
    try {
      await eventually("the run", async () => (await serve.get("/v1/findings")).findings.length > 0);
      const tab = await Tab.open(browser, serve.url, serve.link.slice(serve.url.length));
      await file.visit("");
      expect(await tab.texts(FIGURES)).to.eql(await file.texts(FIGURES));
      await tab.visit("finding=paid_not_delivered&test=false&operation=gpu-0");
      await tab.page.type("#detail [name=note]", "refund agreed");
      await tab.click("#detail button", "Acknowledge");
      await tab.page.waitForFunction(`document.querySelector("#detail").innerText.includes("refund agreed")`);
      expect(await tab.text("#list-totals .sum")).to.equal("12.00 USDC paid · 3 payments");
      const references = await serve.get("/page/references.txt?finding=paid_not_delivered&test=false");
      expect([references, tab.problems]).to.eql([[3, 2, 1].map((number) => `${hex(`gpu-${number}`)}\n`).join(""), []]);
    } finally {
      await serve.stop();
    }
  });
});
