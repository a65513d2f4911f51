import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { brief, month } from "../filters/month.js";
import { event } from "../support/events.js";
import { ROOT } from "../support/folders.js";

function sample(plugin: string, template: string) {
  const lines = readFileSync(join(ROOT, "plugins", plugin, "samples", `${template}.ndjson`), "utf8")
    .trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line));
}

describe("report: the shipped packs", () => {
  it("counts x402's three sides as the buyer's payments, joined or not", async () => {
    const sides = ["x402-buyer", "x402-seller", "x402-facilitator"];
    const { json, run } = month(Object.fromEntries(sides.map((side) => [side, [sample("x402", side)]])));
    const apart = await json("report");
    expect([apart.payments, apart.receipts]).to.eql([3, 9]);
    await run("build", "--join");
    expect((await json("report")).totals).to.eql(apart.totals);
  });

  it("does not let a rehearsal in Axorum's sandbox answer for the same id on a ledger", async () => {
    const intent = { amount: "5", currency: "USD" };
    const attempt = (network: string, outcome: string, posted?: boolean) =>
      ["submitted", outcome].map((step) =>
        event(`axorum.intent.${step}`, { transaction: "txn", network, intent, posted }, { context_id: "txn" }),
      );
    const runs = { 1: [attempt("axorum-sandbox", "posted", true)], 2: [attempt("axorum", "unanswered")] };
    const { totals } = await month(runs).json("report");
    expect(totals.map(({ network, state }) => `${network} ${state}`)).to.have.members([
      "axorum-sandbox paid",
      "axorum unknown",
    ]);
  });

  it("totals Circle's transfers alike whether their notifications came in one run or many", async () => {
    const events = sample("circle", "circle-transfer");
    const whole = await month({ all: [events] }).json("report");
    const scattered = await month(Object.fromEntries(events.map((event, run) => [run, [[event]]]))).json("report");
    expect(scattered.receipts).to.equal(whole.receipts);
    expect(brief(scattered.totals)).to.eql(brief(whole.totals));
    expect(scattered.findings.map(({ kind }) => kind)).to.eql(whole.findings.map(({ kind }) => kind));
  });
});
