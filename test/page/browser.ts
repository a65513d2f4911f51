import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer, { type Browser, type Page } from "puppeteer-core";

function onPath(...names: string[]) {
  const paths = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => names.map((name) => join(dir, name)));
  return paths.find((path) => existsSync(path));
}

export const PROGRAMS = {
  Chromium: process.env.CHROMIUM_PATH || onPath("chromium", "chromium-browser", "google-chrome"),
  Firefox: process.env.FIREFOX_PATH || onPath("firefox-esr", "firefox"),
  pdftotext: onPath("pdftotext"),
};
type BrowserName = "Chromium" | "Firefox";

const QUIET_CHROMIUM = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
const QUIET_FIREFOX = {
  "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
};

/** Neither browser looks up any host. */
export function launch(name: BrowserName, downloads?: string) {
  const common = { executablePath: PROGRAMS[name], defaultViewport: { width: 1280, height: 900 } };
  if (name === "Chromium") {
    const downloadBehavior = downloads ? { policy: "allow" as const, downloadPath: downloads } : undefined;
    return puppeteer.launch({ ...common, args: QUIET_CHROMIUM, downloadBehavior });
  }
  const saving = downloads && {
    "browser.download.dir": downloads,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": false,
  };
  return puppeteer.launch({ ...common, browser: "firefox", extraPrefsFirefox: { ...QUIET_FIREFOX, ...saving } });
}

/** A tab, with each step waiting until the page has drawn its address. */
export class Tab {
  /** Errors, and requests for anything but the page and its own data. */
  problems: string[] = [];
  page: Page;
  url: string;

  constructor(page: Page, url: string) {
    this.page = page;
    this.url = url;
  }

  static async open(browser: Browser, url: string, hash = "") {
    const tab = new Tab(await browser.newPage(), url);
    tab.page.on("pageerror", (error) => tab.problems.push(String(error)));
    tab.page.on("console", (message) => message.type() === "error" && tab.problems.push(message.text()));
    tab.page.on("request", (request) => {
      const isOwn = request.url().startsWith(url) || /^(?:data|blob):/.test(request.url());
      if (!isOwn) tab.problems.push(`requested ${request.url()}`);
    });
    await tab.page.goto(url + hash);
    await tab.drawn();
    return tab;
  }

  async drawn() {
    await this.page.waitForSelector('main[aria-busy="false"]');
  }

  /** Runs a step that changes the address from outside the page. */
  async #travel(step: string) {
    await this.page.evaluate(
      `new Promise((done) => { addEventListener("popstate", () => done(), { once: true }); ${step} })`,
    );
    await this.drawn();
  }

  async visit(query: string) {
    await this.page.evaluate(`history.pushState(null, "", "#by=month")`);
    await this.#travel(`location.hash = ${JSON.stringify(query)}`);
  }

  back() {
    return this.#travel("history.back()");
  }

  /** Clicks the first match of `selector` that has this text or label. */
  async click(selector: string, text = "", options = {}) {
    await (await this.find(selector, text)).click(options);
    await this.drawn();
  }

  async find(selector: string, text = "") {
    const found = await this.page.evaluateHandle(
      (selector, text) =>
        [...document.querySelectorAll(selector)].find((each) => `${each.ariaLabel} ${each.textContent}`.includes(text)),
      selector,
      text,
    );
    if (!found.asElement()) throw new Error(`no ${selector} has "${text}"`);
    return found.asElement();
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.drawn();
  }

  /** What a person can read in each match, on one line. */
  texts(selector: string): Promise<string[]> {
    return this.page.$$eval(selector, (all) =>
      // biome-ignore lint/performance/useDomNodeTextContent: the tests are about what is rendered
      all.filter((each) => each.checkVisibility()).map((each) => each.innerText.replace(/\s+/g, " ").trim()),
    );
  }

  async text(selector: string) {
    return (await this.texts(selector)).join("\n");
  }

  hash() {
    return this.page.evaluate("decodeURIComponent(location.hash)");
  }

  /** The words on paper, with no spaces, since a cell can wrap anywhere. */
  async printed() {
    const input = await this.page.pdf({ format: "a4" });
    return execFileSync(PROGRAMS.pdftotext, ["-raw", "-", "-"], { input, encoding: "utf8" }).replace(/\s+/g, "");
  }
}
