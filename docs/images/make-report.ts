// Draws report.png from a made-up month of x402 payments. Usage, after a build: npx tsx docs/images/make-report.ts
import { createHash } from "node:crypto";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, openReport } from "../../test/report/browser.js";
import { cli } from "../../test/support/cli.js";
import { buyerPayment, ndjson } from "../../test/support/events.js";
import { tempDir } from "../../test/support/folders.js";

const DAY_MS = 86_400_000;
const START = Date.UTC(2026, 10, 1);
const BASE = { network: "eip155:8453", asset: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913" };
const SERVICES = [
  { url: "https://search.example.com/v1/query", amount: "50000" },
  { url: "https://filings.example.com/10-k", amount: "1500000" },
  { url: "https://gpu.example.com/v2/render", amount: "4000000" },
  { url: "https://markets.example.com/quotes", amount: "250000" },
];

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function payment(day: number, number: number): object[] {
  const dice = digest(`${day} ${number}`);
  const { url, amount } = SERVICES[dice.readUInt8(0) % SERVICES.length] as (typeof SERVICES)[number];
  const isLost = dice.readUInt8(1) < (day === 17 ? 90 : 2);
  const isCut = !isLost && dice.readUInt8(2) === 0;
  const id = dice.toString("hex", 8, 16);
  const events = buyerPayment(id, isLost ? "lost" : "paid");
  if (isCut) events.push(...buyerPayment(id, "failed").slice(-1));

  const requirements = { scheme: "exact", ...BASE, amount, pay_to: `0x${digest(url).toString("hex", 0, 20)}` };
  const startedAt = START + day * DAY_MS + (dice.readUInt32LE(4) % (DAY_MS - 1000));
  return events.map(({ payload: { settle }, ...event }, step) => ({
    ...event,
    occurred_at: new Date(startedAt + step * 140).toISOString(),
    payload: { resource: { url }, requirements, settle: settle && { ...settle, network: BASE.network } },
  }));
}

function paymentsOn(day: number): object[] {
  const isWeekend = [0, 6].includes(new Date(START + day * DAY_MS).getUTCDay());
  const count = Math.round((isWeekend ? 0.35 : 1) * (60 + day * 2 + (digest(String(day)).readUInt8(0) % 20)));
  return Array.from({ length: count }, (_, number) => payment(day, number)).flat();
}

const month = Array.from({ length: 30 }, (_, day) => paymentsOn(day)).flat();
const cwd = tempDir({ ".trace/events/november.ndjson": ndjson(month) });
await cli(["build"], { cwd });
await cli(["report", "--by", "resource", "--since", "2026-11-01", "--until", "2026-11-30", "--out", "page.html"], {
  cwd,
});

const browser = await launch();
const { page } = await openReport(browser, join(cwd, "page.html"));
const { y } = (await page.locator("#payments").boundingBox()) as { y: number };
const path = fileURLToPath(new URL("report.png", import.meta.url));
await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1200, height: y - 1 } });
await browser.close();
