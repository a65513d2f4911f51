import { expect } from "chai";
import { createRecorder, type PermitRequest, type TraceEvent } from "haia-trace";
import { axorumPermit, createLedgerClient } from "haia-trace/axorum";
import { openBook } from "haia-trace/book";
import { listIntents } from "../../../plugins/axorum-mcp/dist/book/intents.js";
import { tempDir } from "../../support/folders.js";
import {
  closedAfterEach,
  commitThenDrop,
  idFromName,
  type Ledger,
  listOf,
  startLedger,
  stoppedUrl,
} from "./support.js";

const ACCOUNTS = { action: "post", credit: idFromName("acc", "wallet"), debit: idFromName("acc", "services") };
const UNIT = { asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e", network: "eip155:84532", test: true };
const PAYMENT: PermitRequest = {
  attempt: "order-17 #1",
  amount: "10000",
  unit: { ...UNIT, symbol: "USDC", decimals: 6 },
  payee: `0x${"b".repeat(40)}`,
  resource: "https://api.example.com/report?key=secret",
};
const SHOP = `template: shop
version: 1
applies_to: [{ event: shop.paid }]
stages: [{ id: paid, required: true, match: [{ event: shop.paid }] }]
money:
  direction: out
  amount: [{ event: shop.paid, field: amount }]
  asset: [{ constant: COIN }]
  payment_id: [{ event: shop.paid, field: id }]
  states: [{ state: paid }]
`;

describe("axorumPermit", () => {
  const closing = closedAfterEach();
  let ledger: Ledger;
  let book: Awaited<ReturnType<typeof openBook>>;
  beforeEach(async () => {
    ledger = await closing(startLedger());
    book = await closing(openBook(tempDir({ "templates/shop.yaml": SHOP })));
  });
  const record = async (events: TraceEvent[]) => void (await book.append("guard", events));
  /** Each ask has a new client, as after a restart. */
  const ask = (changes = {}, options = {}, store = record) =>
    axorumPermit(createLedgerClient(ledger.config), { ...ACCOUNTS, ...options }).request(
      { ...PAYMENT, ...changes },
      store,
    );
  const posted = () => ledger.sandbox.ledger.books.balance(ACCOUNTS.debit, "acme").balance;
  const kinds = async () => (await listOf(book.findings())).map(({ kind }) => kind).sort();

  it("is unused until a payment is signed under it, and then one payment with that", async () => {
    const grant = await ask();
    expect([grant.granted, grant.amount, posted(), await kinds()]).to.eql([true, "10000", 10_000n, ["permit_unused"]]);
    expect(ledger.posts[0]).to.include('"host":{"Text":"api.example.com"}').and.not.include("secret");

    const payload = { id: "pay-1", amount: "10000" };
    const paid = createRecorder({ adapter: "shop" }).event({ event_type: "shop.paid", context_id: "pay-1", payload });
    await record([...grant.usedFor("pay-1"), paid]);
    const [payment, ...others] = await listOf(book.payments());
    expect(payment.receipts.map(({ operation, completeness }) => [operation, completeness])).to.eql([
      ["pay-1", "full"],
      [grant.id, "full"],
    ]);
    expect((await book.totals()).map(({ asset, amount }) => [asset, amount])).to.eql([["COIN", "10000"]]);
    const { intents } = await book.read((view) => listIntents(view, { limit: 5 }));
    expect(intents.map(({ transaction, outcome, permit }) => [transaction, outcome, permit])).to.eql([
      [grant.id, "posted", true],
    ]);
    expect([others, await kinds()]).to.eql([[], []]);
  });

  it("posts once for a key, through a lost answer and a race, and again for another key", async () => {
    ledger.faults.push(commitThenDrop);
    expect(await ask({ isFirstAsk: true })).to.include({ granted: false, isKeySpent: false });
    expect(await kinds()).to.eql(["unknown"]);
    const [one, other] = await Promise.all([ask(), ask()]);
    expect([one.granted, other.id, posted()]).to.eql([true, one.id, 10_000n]);
    await record([...one.usedFor("pay-1"), ...(await ask({ attempt: "order-18 #1" })).usedFor("pay-2")]);
    expect([posted(), await kinds()]).to.eql([20_000n, []]);
  });

  it("is denied by a refusal, which spends the key, and by a forbidden posting, which does not", async () => {
    expect(await ask({ amount: "25000001" })).to.include({ granted: false, isKeySpent: true });
    expect([posted(), await kinds()]).to.eql([0n, []]);
    for (const _ of [1, 2]) {
      expect(await ask({ attempt: "2" }, { action: "gift" })).to.include({ granted: false, isKeySpent: false });
    }
    expect([posted(), await kinds()]).to.eql([10_000n, ["against_policy", "permit_unused"]]);
  });

  it("does not stretch a key's permit over other terms", async () => {
    await ask();
    for (const changes of [{ amount: "20000" }, { payee: `0x${"c".repeat(40)}` }]) {
      expect(await ask(changes)).to.include({ granted: false, isKeySpent: true });
    }
    expect(posted()).to.equal(10_000n);
  });

  it("raises a finding if two payments are signed under it", async () => {
    const grant = await ask();
    await record([...grant.usedFor("pay-1"), ...grant.usedFor("pay-2")]);
    expect(await kinds()).to.include("violation");
  });

  it("leaves nothing to look into when a first ask cannot reach the ledger", async () => {
    ledger.config.baseUrl = await stoppedUrl();
    expect(await ask({ isFirstAsk: true })).to.include({ granted: false, isKeySpent: false });
    expect(await kinds()).to.eql([]);
  });

  it("sends nothing that it cannot record, and grants nothing whose verdict it cannot", async () => {
    const failingOn = (type: string) => async (events: TraceEvent[]) =>
      events[0].event_type === `axorum.intent.${type}` ? expect.fail("disk full") : record(events);
    expect((await ask({}, {}, failingOn("submitted"))).reason).to.include("disk full");
    expect(ledger.posts).to.eql([]);
    expect(await ask({}, {}, failingOn("posted"))).to.include({ granted: false, isKeySpent: false });
  });

  it("asks for no real money on the sandbox, no other asset and no bad amount", async () => {
    for (const [changes, words] of [
      [{ unit: { ...PAYMENT.unit, test: false } }, "the payment is in real money"],
      [{ unit: UNIT }, "an unlisted asset"],
      [{ unit: { ...PAYMENT.unit, symbol: "EURC" } }, "in EURC"],
      [{ amount: "1e3" }, "whole number"],
      [{ amount: "9".repeat(60) }, "128 bits"],
    ] as const) {
      expect((await ask(changes)).reason).to.include(words);
    }
    expect(ledger.posts).to.eql([]);
  });

  it("rounds up to the ledger's minor unit", async () => {
    await ask({ amount: "1000000000001", unit: { ...PAYMENT.unit, decimals: 18 } });
    expect(posted()).to.equal(2n);
  });

  it("refuses options that cannot work, at once", () => {
    const make = (options: object) => () =>
      axorumPermit(createLedgerClient(ledger.config), { ...ACCOUNTS, ...options });
    expect(make({ debit: "expenses" })).to.throw("must be an id");
    expect(make({ currency: "USD" })).to.throw("decimals of USD");
    expect(make({ test: false })).to.throw("real money");
  });
});
