import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { escrow, handlerFor, PAYEE, PAYER, randomHex, transaction } from "../plugins/circle/deliveries.js";
import { buyerPayment, event, ndjson, TERMS } from "../support/events.js";
import { onBothDatabases } from "../support/projects.js";

const USDC = 1_000_000;

function payment(whole: number, ending?: "paid" | "lost" | "failed") {
  return JSON.parse(JSON.stringify(buyerPayment(randomUUID(), ending)).replaceAll('"10000"', `"${whole * USDC}"`));
}

async function delivered(...notifications: unknown[]) {
  const { deliver, written } = handlerFor();
  for (const notification of notifications) await deliver(notification);
  return written;
}

/** Totals as `direction state amount`, in whole units. */
function figures(totals) {
  return totals.map(({ direction, state, amount, decimals = 0 }) => `${direction} ${state} ${amount / 10 ** decimals}`);
}

const CARD = `
template: card
version: 1
applies_to: [{ event: "card.*" }]
stages: [{ id: charge, required: true, match: [{ event: card.charge.settled }] }]
exceptions:
  - { event: card.refund.failed, resolved_by: [{ event: card.refund.settled }], same: refund }
money:
  direction: out
  asset: [{ constant: EUR }]
  amount: [{ event: card.charge.settled, field: amount }]
  states: [{ state: paid, when: [{ event: card.charge.settled }] }]
  movements:
    - { state: paid, event: card.charge.settled, field: amount }
    - { state: refunded, event: card.refund.settled, field: amount, from: paid }
`;

onBothDatabases("totals in ordinary use, through the binary", (make) => {
  it("keeps a rotated run, and counts a gzipped one", async () => {
    const { run, json, runPath } = await make({ app: payment(1000) });
    await run("build");
    renameSync(runPath("app"), runPath("app.ndjson.1"));
    writeFileSync(runPath("app"), ndjson(payment(1)));
    expect(figures((await json("report")).totals)).to.eql(["out paid 1001"]);
    writeFileSync(runPath("old.ndjson.gz"), gzipSync(ndjson(payment(20))));
    const { totals, warnings } = await json("report");
    expect([...figures(totals), ...warnings]).to.eql(["out paid 1021"]);
  });

  it("follows an escrow over a restart", async () => {
    const at = escrow();
    const other = randomHex(20);
    const a = await delivered(at.deposit(500 * USDC));
    const b = await delivered(at.deposit(3 * USDC, 1, {}, other), at.withdrawal(3 * USDC, {}, other));
    const { json } = await make({ a, b });
    expect(figures((await json("report")).totals)).to.eql(["relayed paid 3", "relayed held 500"]);
    expect((await json("build")).runs[0].receipts[0].completeness).to.equal("partial");
  });

  it("shows what an escrow paid, refunded and still holds, each with its party", async () => {
    const [at, second, third] = [escrow(), randomHex(20), randomHex(20)];
    const deposits = [
      at.deposit(100 * USDC),
      at.deposit(40 * USDC, 1, {}, second),
      at.deposit(25 * USDC, 2, {}, third),
    ];
    const { json } = await make({
      a: await delivered(...deposits, at.withdrawal(100 * USDC), at.refund(40 * USDC, 1)),
    });
    const { groups, findings } = await json("report");
    expect(figures(groups)).to.eql(["relayed paid 100", "relayed held 25", "relayed refunded 40"]);
    expect([groups.map(({ key }) => key), findings]).to.eql([[PAYEE, third, second], []]);
  });

  it("counts a payout in the month that it was made", async () => {
    const at = escrow();
    const on = (firstConfirmDate: string) => ({ firstConfirmDate });
    const a = await delivered(
      at.deposit(500 * USDC, 0, on("2026-11-20T09:00:00Z")),
      at.withdrawal(500 * USDC, on("2026-12-05T09:00:00Z")),
    );
    const { json } = await make({ a });
    expect(figures((await json("report", "--since", "2026-12-01")).totals)).to.eql(["relayed paid 500"]);
    expect((await json("report", "--until", "2026-11-30")).totals).to.eql([]);
  });

  it("keeps money in apart from money out, and two transfers of one hash apart from each other", async () => {
    const batch = { amounts: ["250"], txHash: randomHex(32) };
    const topUp = { amounts: ["1000"], sourceAddress: randomHex(20), destinationAddress: PAYER };
    const { json } = await make({
      a: await delivered(
        transaction(randomUUID(), "COMPLETE", topUp, "inbound"),
        transaction(randomUUID(), "COMPLETE", {
          amounts: ["10"],
          txHash: randomHex(32),
          destinationAddress: randomHex(20),
        }),
      ),
      b: await delivered(transaction(randomUUID(), "COMPLETE", batch), transaction(randomUUID(), "COMPLETE", batch)),
    });
    expect(figures((await json("report", "--run", "a")).totals)).to.eql(["out paid 10", "in paid 1000"]);
    expect(figures((await json("report", "--run", "b")).totals)).to.eql(["out paid 500"]);
  });

  it("finds a lost response after a restart", async () => {
    const lost = payment(1, "lost");
    const { run, json } = await make({ 1: lost, 2: payment(2) });
    const { receipts } = await json("receipt", "list", "--money", "unknown");
    expect(receipts.map(({ operation }) => operation)).to.eql([lost[0].context_id]);
    expect((await run("report", "--check")).status).to.equal(3);
  });

  it("gives one receipt for an intent that was not sent in one run and posted in the next", async () => {
    const transaction = "txn_01h455vb4pex5vsknk084sn02q";
    const step = (type: string, fields = {}) =>
      event(
        `axorum.intent.${type}`,
        { transaction, network: "axorum", intent: { amount: "500", currency: "USD" }, ...fields },
        { context_id: transaction, role: "agent" },
      );
    const { json, runPath } = await make({ 1: [step("submitted", { minted: true }), step("not_sent")] });
    const states = async () => (await json("receipt", "list")).receipts.map(({ money }) => money.state);
    expect(await states()).to.eql(["not_paid"]);
    writeFileSync(
      runPath("2"),
      ndjson([step("submitted", { minted: false }), step("posted", { posted: true, verdict: "Permitted" })]),
    );
    expect(await states()).to.eql(["paid"]);
  });

  it("lets no draft change the totals", async () => {
    const draft =
      "template: draft\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: x402.payment.submitted }] }]\nmoney: { states: [{ state: paid }] }";
    const { cwd, json } = await make({ 1: payment(1, "lost") }, { "draft.yaml": draft });
    expect((await json("build", "--template", "draft.yaml")).runs[0].receipts[0].money.state).to.equal("paid");
    rmSync(join(cwd, "draft.yaml"));
    expect(figures((await json("report")).totals)).to.eql(["out unknown 1"]);
  });

  it("takes a corrected amount, though the size stays the same, and says so", async () => {
    const { run, json, runPath } = await make({ 1: payment(1) });
    await run("build");
    writeFileSync(runPath("1"), readFileSync(runPath("1"), "utf8").replaceAll('"1000000"', '"7000000"'));
    expect(figures((await json("report")).totals)).to.eql(["out paid 7"]);
    expect((await run("build")).stderr).to.contain("3 events were edited");
  });

  it("gives one total for a network's two names, marked as test money", async () => {
    const { json } = await make({
      1: ndjson(payment(1)).replaceAll(TERMS.network, "base-sepolia") + ndjson(payment(2)),
    });
    for (const { totals } of [await json("report"), (await json("build")).runs[0]]) {
      expect([figures(totals), totals[0].test]).to.eql([["out paid 3"], true]);
    }
  });

  it("follows a card payment's refunds under a user's template", async () => {
    const card = (context_id: string, ...steps: [string, object][]) =>
      steps.map(([type, payload]) => event(`card.${type}`, payload, { context_id }));
    const charge: [string, object] = ["charge.settled", { amount: "100" }];
    const { json } = await make(
      {
        1: card("part", charge, ["refund.settled", { amount: "30", refund: "a" }]),
        2: card(
          "failed",
          charge,
          ["refund.failed", { amount: "80", refund: "a" }],
          ["refund.settled", { amount: "1", refund: "b" }],
        ),
      },
      { ".trace/templates/card.yaml": CARD },
    );
    const [
      {
        receipts: [part],
      },
      {
        receipts: [failed],
      },
    ] = (await json("build", "--all")).runs;
    expect([part.completeness, ...figures((await json("report", "--run", "1")).totals)]).to.eql([
      "full",
      "out paid 70",
      "out refunded 30",
    ]);
    expect(failed.completeness).to.equal("partial");
    expect(failed.exceptions[0]).not.to.have.property("resolved_by");
  });

  it("counts challenges that nobody paid, and refusals by their reason, in every format", async () => {
    const request = (paid: boolean) =>
      event("x402.request.protected", { path: "/report", paid }, { role: "server", context_id: undefined });
    const refusal = (invalid_reason: string) =>
      event(
        "x402.verify.failed",
        { requirements: TERMS, verify: { is_valid: false, invalid_reason } },
        { role: "server", context_id: randomUUID() },
      );
    const times = (count: number, make: () => unknown) => Array.from({ length: count }, make);
    const seller = [
      ...times(777, () => request(false)),
      request(true),
      ...times(90, () => refusal("insufficient_funds")),
      ...times(10, () => refusal("invalid_signature")),
    ];
    const { run, json } = await make({ seller, copy: seller });
    expect((await json("report")).challenges).to.eql([
      { resource: "/report", challenges: 777, answered: 1, unpaid: 776 },
    ]);
    for (const format of ["table", "csv", "html"]) {
      const { stdout } = await run("report", "--format", format);
      for (const shown of [
        /776/,
        /insufficient_funds.{0,200}90|90.{0,200}insufficient_funds/,
        /invalid_signature.{0,200}10|10.{0,200}invalid_signature/,
      ])
        expect(stdout, format).to.match(shown);
    }
  });

  it("names a log's prefix, even with --skip-bad-lines", async () => {
    const prefix = "2027-01-04T09:00:00.123456789Z stdout F ";
    const { run } = await make({ 1: ndjson(payment(1)).replace(/^\{/gm, `${prefix}{`) });
    const { status, stderr } = await run("build", "--skip-bad-lines");
    expect([status, stderr.includes(prefix)]).to.eql([1, true]);
    expect((await run("report", "--check")).status).to.equal(3);
  });
});
