import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const NO_BROWSER = "Chromium was not found. Put it on PATH, or set CHROMIUM_PATH.";

export function findChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  return process.env.CHROMIUM_PATH || onPath.find((path) => existsSync(path));
}

export function launch(executablePath = findChromium()) {
  if (!executablePath) throw new Error(NO_BROWSER);
  return chromium.launch({ executablePath, args: QUIET });
}

/** Opens a report with the network off. `problems` collects errors, and any request for something else. */
export async function openReport(browser: Browser, file: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url() !== url && problems.push(`requested ${request.url()}`));
  await page.goto(url);
  if (options.javaScriptEnabled !== false) {
    await page.locator("#matches", { hasNotText: "Loading" }).waitFor();
  }
  return { page, problems };
}
