import { expect } from "chai";
import fc from "fast-check";
import { decodeEventLine, encodeEventLine } from "haia-trace";
import { escrowContextId, normalizeNotification } from "haia-trace/circle";
import { circle, envelope, escrow, handlerFor, PAYEE, PAYER, renotified, transaction, USDC } from "../deliveries.js";

const eventOf = (value) => normalizeNotification(value)[0];
const CONTRACT = "0xBa5eBa11c0Ffee00000000000000000000000001";
const at = escrow(CONTRACT);

describe("normalizeNotification", () => {
  it("keeps a transaction's named fields, and no others", () => {
    const fields = { refId: "inv-7", operation: "TRANSFER", amountInUSD: "1.25", networkFee: "0.001", txHash: "0xAB" };
    const delivery = transaction("t1", "COMPLETE", {
      ...fields,
      userId: "private",
      updateDate: "2026-12-01T10:00:00+01:00",
    });
    expect(eventOf(delivery)).to.include({
      event_type: "circle.transaction.outbound.complete",
      context_id: "t1",
      occurred_at: "2026-12-01T09:00:00.000Z",
    });
    expect(eventOf(delivery).payload).to.eql({
      id: "t1",
      state: "COMPLETE",
      kind: "transfer",
      payment_key: `ARC-TESTNET:0xab:${PAYER}:${PAYEE}:1.25`,
      ref_id: "inv-7",
      operation: "TRANSFER",
      blockchain: "ARC-TESTNET",
      wallet_id: delivery.notification.walletId,
      token_id: USDC,
      amounts: ["1.25"],
      amount: "1.25",
      amount_in_usd: "1.25",
      source_address: PAYER,
      destination_address: PAYEE,
      tx_hash: "0xab",
      network_fee: "0.001",
      notification_id: delivery.notificationId,
      unsigned: true,
    });
  });

  it("folds the case of hex addresses, but not of Solana's", () => {
    const destinationAddress = "7EcDhSYGxXyscszYEp35KHN8vvw3svAuLKTzXwCFLtV";
    expect(eventOf(transaction("t1", "SENT", { destinationAddress })).payload.destination_address).to.equal(
      destinationAddress,
    );
    expect(escrowContextId("SOL", destinationAddress)).to.equal(`SOL:${destinationAddress}`);
    expect(escrowContextId("arc-testnet", CONTRACT)).to.equal(eventOf(at.deposit(1)).context_id);
    expect(() => escrowContextId(CONTRACT)).to.throw(TypeError, "a blockchain and an address");
  });

  it("tells a contract call from a transfer, with or without `operation`", () => {
    const contextOf = (delivery) => eventOf(delivery).context_id;
    expect(contextOf(at.call("SENT"))).to.equal(at.id);
    expect(contextOf(at.call("SENT", { operation: undefined }))).to.equal(at.id);
    expect(contextOf(at.call("SENT", { operation: undefined, tokenId: USDC }))).to.equal(at.id);
    expect(contextOf(at.call("SENT", { operation: "", contractAddress: "", destinationAddress: CONTRACT }))).to.equal(
      at.id,
    );
    expect(contextOf(at.call("SENT", { contractAddress: "", destinationAddress: CONTRACT }))).to.equal(at.id);
    expect(contextOf(at.call("SENT", { abiFunctionSignature: "approve(address,uint256)" }))).to.equal(undefined);
    expect(contextOf(transaction("t1", "SENT", { contractAddress: CONTRACT }))).to.equal("t1");
  });

  it("decodes any deposit that viem encodes", () => {
    const uint256 = fc.bigInt(0n, 2n ** 256n - 1n);
    const decodes = (amount, id) => {
      const parties = { to: PAYEE, refund_to: PAYER, release_timestamp: "1800000000" };
      expect(eventOf(at.deposit(amount, id)).payload).to.include({
        amount: `${amount}`,
        payment_id: `${id}`,
        ...parties,
      });
    };
    fc.assert(fc.property(uint256, uint256, decodes), { seed: 2 });
  });

  it("decodes a change of refund address, and a signature sent as `eventName`", () => {
    const changed = at.log("RefundToUpdated(uint256 indexed id, address indexed from, address indexed to)", {
      id: 4,
      from: PAYER,
      to: PAYEE,
    });
    expect(eventOf(changed).payload).to.include({ payment_id: "4", old_refund_to: PAYER, new_refund_to: PAYEE });
    const named = at.withdrawal(5, { eventSignature: undefined, eventName: "Withdrawal(address,uint256)" });
    expect(eventOf(named).payload).to.include({ to: PAYEE, amount: "5" });
  });

  it("keeps, undecoded, a log with the escrow's signature and another layout", () => {
    const unindexed = at.log("Withdrawal(address to, uint256 amount)", { to: PAYEE, amount: 5 });
    expect(eventOf(unindexed).event_type).to.equal("circle.contract.undecoded");
    expect(eventOf(unindexed).payload)
      .to.include({ data: unindexed.notification.data })
      .and.not.have.property("amount");
  });

  it("makes one event of a log, whichever notification carries it", () => {
    const [withdrawal, deposit] = [at.withdrawal(5), at.deposit(5)];
    expect(eventOf(renotified(withdrawal))).to.eql(eventOf(withdrawal));
    expect(eventOf(renotified(deposit, { idempotencyKey: "other" }))).to.eql(eventOf(deposit));
  });

  it("names a notification that has no mapping, in no operation", () => {
    const delivery = envelope("gateway.deposit.finalized", { id: "d1", amount: "1.000000", beneficiary: "private" });
    expect(eventOf(delivery))
      .to.include({ event_type: "circle.notification.unmapped" })
      .and.not.have.property("context_id");
    expect(eventOf(delivery).payload).to.eql({
      notification_type: "gateway.deposit.finalized",
      notification_id: delivery.notificationId,
      id: "d1",
      amount: "1.000000",
      unsigned: true,
    });
  });
});

describe("signed bodies of any shape", () => {
  async function outcomeFor(body: string | Uint8Array) {
    const { handle, written } = handlerFor();
    const result = await handle(body, circle.headersFor(body));
    expect(result.outcome).to.be.oneOf(["recorded", "invalid_envelope"]);
    expect(written).to.have.length(result.status === 200 ? 1 : 0);
    if (result.status !== 200) expect(result.reason).to.match(/JSON|must be/);
    for (const event of written) expect(decodeEventLine(encodeEventLine(event))).to.eql(event);
    return result;
  }

  const samples = [transaction("t1", "COMPLETE"), at.call("FAILED"), at.deposit(7), at.withdrawal(7), at.refund(7)];
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, "", " ", "0x", "__proto__", 1e21, [1e-7], ["0x"]),
  );
  const withJunk = (record) =>
    fc.tuple(fc.constantFrom(...Object.keys(record)), junk).map(([key, value]) => ({ ...record, [key]: value }));

  it("are recorded or refused with a reason", async () => {
    const bodies = fc.oneof(
      fc.uint8Array(),
      fc.json(),
      withJunk(samples[0]).map((value) => JSON.stringify(value)),
    );
    await fc.assert(
      fc.asyncProperty(bodies, async (body) => void (await outcomeFor(body))),
      { seed: 3, numRuns: 300 },
    );
    expect((await outcomeFor(`${"[".repeat(100_000)}${"]".repeat(100_000)}`)).status).to.equal(400);
  });

  it("are always recorded when only the notification is damaged, and never with another amount", async () => {
    const damaged = fc
      .constantFrom(...samples)
      .chain((sample) => withJunk(sample.notification).map((notification) => ({ ...sample, notification })));
    const isKept = async (delivery) => {
      const { outcome, events } = await outcomeFor(JSON.stringify(delivery));
      expect(outcome).to.equal("recorded");
      if (delivery.notificationType === "contracts.eventLog")
        expect(events[0].payload.amount).to.be.oneOf(["7", undefined]);
    };
    await fc.assert(fc.asyncProperty(damaged, isKept), { seed: 4, numRuns: 700 });
  });

  it("keep every digit of an amount sent as a number", async () => {
    const { events } = await outcomeFor(JSON.stringify(samples[0]).replace('"1.25"', "1.000000000000000001"));
    expect(events[0].payload.amount).to.equal("1.000000000000000001");
  });
});
