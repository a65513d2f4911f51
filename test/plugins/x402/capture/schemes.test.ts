import { x402Client } from "@x402/core/client";
import { x402Facilitator } from "@x402/core/facilitator";
import { x402ResourceServer } from "@x402/core/server";
import { AuthCaptureEvmScheme as AuthCaptureBuyer } from "@x402/evm/auth-capture/client";
import { AuthCaptureEvmScheme as AuthCaptureSeller } from "@x402/evm/auth-capture/server";
import { paymentMiddleware, setSettlementOverrides } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import express from "express";
import { movementsOf, type Receipt } from "haia-trace";
import { openBook } from "haia-trace/book";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { tempDir } from "../../../support/folders.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { memoryWriter, SIDES, violationsOf } from "../support/receipts.js";
import { hex, OPTION, PAYER, settlementOf, stubParties } from "../support/stubs.js";

/** What a book makes of one side's events, or of all three's. */
async function totalsOf({ events }: ReturnType<typeof memoryWriter>, role?: string) {
  const book = await openBook(tempDir());
  await book.append(
    "run",
    events.filter((event) => !role || event.role === role),
  );
  const totals = await book.totals().finally(() => book.close());
  return totals.map(({ direction, state, amount }) => `${direction} ${state} ${amount}`);
}

const moved = (receipt: Receipt) => movementsOf(receipt).map(({ state, amount }) => `${state} ${amount}`);
const pathOf = ({ money }: Receipt) => new URL(money?.resource ?? "").pathname;

/** The three parties over HTTP, all recording to one writer. A path may be a status, or an amount to charge. */
async function market({ client, server, facilitator }, accepts: object) {
  const writer = memoryWriter();
  for (const party of [client, server, facilitator]) trace(party, { writer });
  const app = express().use(traceMiddleware({ writer }), paymentMiddleware({ "GET /*": { accepts } }, server));
  app.use(({ path }, response) => {
    if (path.startsWith("/charge-")) setSettlementOverrides(response, { amount: path.slice("/charge-".length) });
    response.status(path === "/500" ? 500 : 200).end("goods");
  });
  const { url } = stoppedLater(await listen(app));
  const pay = wrapFetchWithPayment(traceFetch(fetch, { writer }), client);
  const ended = () => writer.events.filter(({ role, event_type }) => role === "server" && /delivery/.test(event_type));
  let bought = 0;
  const roles = { buyer: "client", seller: "server", facilitator: "facilitator" };
  return {
    writer,
    async buy(path: string) {
      await (await pay(url + path)).text();
      bought++;
      await until(() => ended().length >= bought);
    },
    receipts: (side) => writer.receipts(side).filter(({ events }) => events.some(({ role }) => role === roles[side])),
  };
}

describe("x402 payloads that can pay more than once", () => {
  afterEach(stopAll);

  for (const atOnce of [false, true]) {
    it(`counts five payments on one delegation as five, ${atOnce ? "all at once" : "in turn"}`, async () => {
      const payload = { delegationManager: hex(20), permissionContext: hex(300), delegator: PAYER };
      const { buy, receipts, writer } = await market(await stubParties({ payload: () => payload }), {
        ...OPTION,
        price: "1",
      });
      if (atOnce) await Promise.all(Array.from({ length: 5 }, () => buy("/a")));
      else for (const _ of Array(5)) await buy("/a");
      const references = SIDES.map((side) => new Set(receipts(side).map(({ money }) => money?.reference)));
      for (const side of SIDES) {
        expect(receipts(side).map((receipt) => `${receipt.completeness} ${moved(receipt)}`)).to.eql(
          Array(5).fill("full paid 10000"),
        );
        expect(receipts(side)[0].money).to.include({ payer: PAYER }).and.not.to.have.property("payment_id");
      }
      expect(await totalsOf(writer)).to.eql(["internal paid 50000"]);
      expect(references).to.eql(Array(3).fill(references[0]));
      expect(JSON.stringify(writer.events)).not.to.include(payload.permissionContext.slice(2, 20));
    });
  }

  it("keeps apart the uses of a voucher that was not charged the first time", async () => {
    const channelId = hex(32);
    let [total, charge] = [0, 0];
    const parties = await stubParties({
      option: { scheme: "batch-settlement" },
      payload: () => ({
        ...{ type: "voucher", channelConfig: { payer: PAYER } },
        voucher: { channelId, maxClaimableAmount: String(total + 10_000), signature: `0x${total}` },
      }),
      settle() {
        total += charge;
        return {
          transaction: "",
          extra: { chargedAmount: String(charge), channelState: { chargedCumulativeAmount: String(total) } },
        };
      },
    });
    parties.server.onBeforeSettle(async ({ requirements }) => {
      charge = Number(requirements.amount);
    });
    const { buy, receipts, writer } = await market(parties, { ...OPTION, scheme: "batch-settlement", price: "1" });
    for (const path of ["/a", "/charge-0", "/500", "/b"]) await buy(path);

    expect(total).to.equal(20_000);
    expect((await totalsOf(writer)).filter((row) => row.includes("promised") && !row.endsWith(" 0"))).to.eql([
      "internal promised 20000",
    ]);
    for (const side of SIDES) {
      expect(receipts(side).map((receipt) => `${pathOf(receipt)} ${moved(receipt)}${violationsOf(receipt)}`)).to.eql([
        "/a promised 10000",
        "/charge-0 promised 0",
        "/500 unknown 10000",
        "/b promised 10000",
      ]);
    }
    const ids = SIDES.map((side) => receipts(side).flatMap(({ money }) => money?.payment_id ?? []));
    expect(new Set(ids[0]).size).to.equal(2);
    expect(ids).to.eql(Array(3).fill(ids[0]));
  });
});

describe("x402 auth-capture, with the SDK's buyer and seller", () => {
  afterEach(stopAll);
  const newAccount = () => privateKeyToAccount(generatePrivateKey());

  async function escrowMarket(extra: object) {
    const { network } = OPTION;
    const outcome = { success: true };
    const captureAuthorizer = newAccount().address;
    const facilitator = new x402Facilitator().register(network, {
      ...{
        scheme: "auth-capture",
        caipFamily: "eip155:*",
        getExtra: () => ({ captureAuthorizer }),
        getSigners: () => [],
      },
      verify: async () => ({ isValid: true }),
      // The amounts that the SDK's facilitator reports.
      settle: async ({ payload }, { amount }) =>
        settlementOf({ ...outcome, amount: payload.type === "void" ? "0" : (payload.amount ?? amount) }),
    });
    const facilitatorClient = {
      getSupported: async () => facilitator.getSupported(),
      verify: (...args) => facilitator.verify(...structuredClone(args)),
      settle: (...args) => facilitator.settle(...structuredClone(args)),
    };
    const scheme = new AuthCaptureSeller({ receiverAuthorizerSigner: newAccount() });
    const server = new x402ResourceServer(facilitatorClient).register(network, scheme);
    const client = new x402Client().setSpendControls(false).register(network, new AuthCaptureBuyer(newAccount()));
    const terms = {
      captureDeadlineSeconds: 3600,
      refundDeadlineSeconds: 7200,
      minFeeBps: 0,
      maxFeeBps: 0,
      feeRecipient: PAYER,
    };
    const accepts = {
      scheme: "auth-capture",
      network,
      price: "$0.01",
      payTo: OPTION.payTo,
      extra: { ...terms, ...extra },
    };
    const { buy, receipts, writer } = await market({ client, server, facilitator }, accepts);
    const manager = scheme.createLifecycleManager(facilitatorClient);
    return {
      ...{ buy, manager, outcome, receipts, writer },
      hash: async () => (await manager.listAuthorizedPayments())[0].paymentInfoHash,
      /** Every receipt of each side, so that a step on the wrong one shows. */
      sides: () =>
        SIDES.map((side) =>
          receipts(side)
            .map((receipt) => `${receipt.money?.state}: ${moved(receipt).join(", ")}${violationsOf(receipt)}`)
            .join(" | "),
        ),
    };
  }
  const both = (buyer: string, others: string) => [buyer, others, others];
  const HELD = "held: held 10000";

  for (const assetTransferMethod of ["eip3009", "permit2"]) {
    it(`a hold that is voided, by ${assetTransferMethod}`, async () => {
      const { buy, manager, hash, sides, writer } = await escrowMarket({
        captureMode: "deferred",
        assetTransferMethod,
      });
      await buy("/a");
      expect(sides()).to.eql(both(HELD, HELD));
      await manager.voidPayment(await hash());
      expect(sides()).to.eql(both(HELD, "refunded: refunded 10000"));
      expect(await totalsOf(writer)).to.eql(["internal refunded 10000"]);
    });
  }

  it("a hold that is captured in parts, and the rest voided", async () => {
    const { buy, manager, hash, sides } = await escrowMarket({ captureMode: "deferred" });
    await buy("/a");
    for (const amount of ["3000", "4000"]) await manager.capture(await hash(), { amount });
    expect(sides()).to.eql(both(HELD, "paid: held 3000, paid 3000, paid 4000"));
    await manager.voidPayment(await hash());
    expect(sides()).to.eql(both(HELD, "paid: paid 3000, paid 4000, refunded 3000"));
  });

  it("a capture of less, straight after the handler", async () => {
    const { buy, sides } = await escrowMarket({});
    await buy("/charge-2500");
    expect(sides()).to.eql(both("paid: paid 2500", "paid: paid 2500, refunded 7500"));
  });

  it("a hold that is voided because the handler failed", async () => {
    const { buy, sides } = await escrowMarket({});
    await buy("/500");
    expect(sides()).to.eql(both(HELD, "refunded: refunded 10000"));
  });

  it("a charge that is refunded in parts, after a refund that failed", async () => {
    const { buy, manager, hash, sides, outcome, receipts, writer } = await escrowMarket({
      paymentFlow: "authorization",
    });
    await buy("/a");
    outcome.success = false;
    await manager.refund(await hash(), { amount: "7000" });
    outcome.success = true;
    await manager.refund(await hash(), { amount: "3000" });
    expect(sides()).to.eql(both("paid: paid 10000", "paid: paid 7000, refunded 3000"));
    expect(receipts("seller")[0].completeness).to.equal("partial");
    expect(await totalsOf(writer, "server")).to.eql(["in paid 7000", "in refunded 3000"]);
    await manager.refund(await hash(), { amount: "7000" });
    expect(sides()).to.eql(both("paid: paid 10000", "refunded: refunded 3000, refunded 7000"));
    expect(receipts("seller")[0].completeness).to.equal("full");
    expect(await totalsOf(writer)).to.eql(["internal refunded 10000"]);
  });
});
