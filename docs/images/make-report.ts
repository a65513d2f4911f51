// Draws report.png from a made-up month of x402 payments. Usage, after a build: npx tsx docs/images/make-report.ts
import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { launch, Tab } from "../../test/page/browser.js";
import { bookOf, fileUrl, purchase } from "../../test/page/month.js";
import { TERMS } from "../../test/support/events.js";

const DAY_MS = 86_400_000;
const START = Date.UTC(2026, 10, 1);
const SERVICES = [
  { url: "https://search.example.com/v1/query", amount: "50000", team: "support" },
  { url: "https://filings.example.com/10-k", amount: "1500000", team: "legal" },
  { url: "https://gpu.example.com/v2/render", amount: "4000000", team: "research" },
  { url: "https://markets.example.com/quotes", amount: "250000", team: "research" },
];

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function payment(day: number, number: number): object[] {
  const dice = digest(`${day} ${number}`);
  const { url, amount, team } = SERVICES[dice.readUInt8(0) % SERVICES.length] as (typeof SERVICES)[number];
  const at = new Date(START + day * DAY_MS + (dice.readUInt32LE(4) % (DAY_MS - 1000))).toISOString();
  const id = dice.toString("hex", 8, 24);
  if (day < 2 && number < 7) return purchase(id, at, url, amount, { network: TERMS.network, asset: TERMS.asset });
  const isRefused = day === 17 && dice.readUInt8(1) < 90;
  const ending = isRefused ? "refused" : dice.readUInt8(2) === 0 ? "undelivered" : "paid";
  return purchase(id, at, url, amount, { ending, reason: "insufficient_funds", tags: { team } });
}

function paymentsOn(day: number): object[] {
  const isWeekend = [0, 6].includes(new Date(START + day * DAY_MS).getUTCDay());
  const count = Math.round((isWeekend ? 0.35 : 1) * (60 + day * 2 + (digest(String(day)).readUInt8(0) % 20)));
  return Array.from({ length: count }, (_, number) => payment(day, number)).flat();
}

const book = await bookOf(Array.from({ length: 30 }, (_, day) => paymentsOn(day)).flat());
const browser = await launch("Chromium");
const { page } = await Tab.open(browser, await fileUrl(book));
const height = await page.$eval("#payments", (list) => list.getBoundingClientRect().top - 1);
const path = fileURLToPath(new URL("report.png", import.meta.url));
await page.screenshot({ path, clip: { x: 0, y: 0, width: 1280, height } });
await Promise.all([browser.close(), book.close()]);
