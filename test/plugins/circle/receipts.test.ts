import { expect } from "chai";
import { cli } from "../../support/cli.js";
import { tempDir } from "../../support/folders.js";
import { type Envelope, escrow, PAYEE, PAYER, randomHex, renotified, transaction, USDC } from "./deliveries.js";
import { listen, post, receiptsIn, stopServers, verdictOf } from "./servers.js";

const OTHER_PAYEE = randomHex(20);
const brokenChecks = ({ violations }) => violations.map(({ check }) => check);

describe("Circle receipts, from signed HTTP deliveries through a run file to build", () => {
  const cwd = tempDir();
  const beforeRestart: Envelope[] = [];
  const afterRestart: Envelope[] = [];
  let receipts: Awaited<ReturnType<typeof receiptsIn>>;

  before(async () => {
    for (const deliveries of [beforeRestart, afterRestart]) {
      const listener = await listen(cwd);
      for (const delivery of deliveries) expect((await post(listener.url, delivery)).status).to.equal(200);
      await listener.stop();
    }
    receipts = await receiptsIn(cwd);
  });
  after(stopServers);

  type Escrow = ReturnType<typeof escrow>;
  function escrowCase(title: string, story: (at: Escrow) => Envelope[], verdict: string, more = (_receipt) => {}) {
    const at = escrow();
    beforeRestart.push(...story(at));
    it(`${title}: ${verdict}`, () => {
      expect(verdictOf(receipts.get(at.id))).to.equal(verdict);
      expect(receipts.get(at.id).operation.template).to.equal("escrow-arc");
      more(receipts.get(at.id));
    });
  }

  let transfers = 0;
  function transferCase(title: string, story: (id: string) => Envelope[], verdict: string, more = (_receipt) => {}) {
    const id = `transfer-${transfers++}`;
    beforeRestart.push(...story(id));
    it(`${title}: ${verdict}`, () => {
      expect(verdictOf(receipts.get(id))).to.equal(verdict);
      expect(receipts.get(id).operation.template).to.equal("circle-transfer");
      more(receipts.get(id));
    });
  }

  describe("an escrow", () => {
    escrowCase(
      "withdrawn",
      (at) => [at.deposit(100), at.withdrawal(100)],
      "full paid 100",
      ({ money, operation, stages }) => {
        expect(stages[0]).to.include({ id: "agreement", state: "not_confirmed" });
        expect(money).to.include({ verified: true, network: "ARC-TESTNET", payer: PAYER, payee: PAYEE });
        expect(money.payment_id).to.equal(operation.operation_id);
      },
    );
    escrowCase("refunded", (at) => [at.deposit(100), at.refund(100)], "full refunded 100");
    escrowCase("still locked", (at) => [at.deposit(100)], "partial held 100");
    escrowCase(
      "two deposits, one withdrawn",
      (at) => [at.deposit(100), at.deposit(100, 1), at.withdrawal(100)],
      "partial held 100",
    );
    escrowCase("1 of 100 withdrawn", (at) => [at.deposit(100), at.withdrawal(1)], "partial held 99");
    escrowCase("a withdrawal of zero", (at) => [at.deposit(100), at.withdrawal(0)], "partial held 100");
    escrowCase(
      "a withdrawal of zero, then a refund",
      (at) => [at.deposit(100), at.withdrawal(0), at.refund(100)],
      "full refunded 100",
    );
    escrowCase(
      "one payment withdrawn and one refunded",
      (at) => [at.deposit(100), at.deposit(50, 1), at.withdrawal(100), at.refund(50, 1)],
      "full paid 100",
    );
    escrowCase(
      "withdrawn and also refunded",
      (at) => [at.deposit(100), at.withdrawal(100), at.refund(100)],
      "partial unknown 100",
      (receipt) => expect(brokenChecks(receipt)).to.include("within-deposits"),
    );
    escrowCase(
      "one unit short of 2^200",
      (at) => [at.deposit(2n ** 200n), at.withdrawal(2n ** 200n - 1n)],
      "partial held 1",
    );
    escrowCase(
      "an unrelated Refund(string)",
      (at) => [at.deposit(100), at.log("Refund(string why)", { why: "no" })],
      "partial held 100",
      ({ missing }) => expect(missing.map(({ stage }) => stage)).to.eql(["disposition"]),
    );
    escrowCase(
      "a failed attempt, then success",
      (at) => [at.call("FAILED"), at.deposit(100), at.withdrawal(100)],
      "full paid 100",
      ({ exceptions, events }) =>
        expect(exceptions).to.eql([
          {
            event_type: "circle.transaction.outbound.failed",
            event_id: events[0].event_id,
            resolved_by: events[1].event_id,
          },
        ]),
    );
    escrowCase(
      "a failed withdrawal",
      (at) => [at.deposit(100), at.call("FAILED")],
      "partial held 100",
      ({ exceptions }) => expect(exceptions[0]).not.to.have.property("resolved_by"),
    );
    escrowCase(
      "only a failed deposit",
      (at) => [at.call("FAILED", { abiFunctionSignature: "pay(address,uint256,address)" })],
      "partial unknown undefined",
    );
    escrowCase(
      "a completed call, with no log of a payout",
      (at) => [at.deposit(100), at.call("COMPLETE")],
      "partial held 100",
    );
    escrowCase(
      "logs of one second, delivered backwards",
      (at) => {
        const time = { firstConfirmDate: "2026-12-01T08:00:00Z" };
        return [at.withdrawal(100, time), at.deposit(100, 0, time)];
      },
      "full paid 100",
    );
    escrowCase(
      "the payout of an unseen deposit, then a like deposit",
      (at) => [at.withdrawal(100), at.deposit(100, 1)],
      "partial unknown 100",
    );
    escrowCase(
      "the payout of a missed deposit, which matches a later one",
      (at) => [at.deposit(5), at.withdrawal(5), at.deposit(100, 2), at.withdrawal(100)],
      "partial unknown 105",
      (receipt) => expect(brokenChecks(receipt)).to.eql(["no-deposit-missed"]),
    );
    escrowCase(
      "first monitored at a later payment",
      (at) => [at.deposit(100, 7), at.withdrawal(100)],
      "partial unknown 100",
    );
    escrowCase(
      "first monitored at a later payment, which is refunded",
      (at) => [at.deposit(100, 1), at.refund(100, 1)],
      "partial refunded 100",
      ({ violations }) => expect(violations[0].figures).to.eql([{ label: "first payment_id not seen", value: "0" }]),
    );
    escrowCase(
      "withdrawn, refunded by the arbiter with no log of a debt, then a like deposit",
      (at) => [at.deposit(100), at.withdrawal(100), at.refund(100), at.deposit(100, 1)],
      "partial unknown 200",
      (receipt) => expect(brokenChecks(receipt)).to.eql(["movements-covered"]),
    );
    escrowCase(
      "one payment refunded twice, beside a like deposit",
      (at) => [at.deposit(100), at.deposit(100, 1), at.refund(100), at.refund(100)],
      "partial unknown 200",
      (receipt) => expect(brokenChecks(receipt)).to.eql(["refunded-once", "movements-covered"]),
    );
    escrowCase(
      "a deposit missed between two that were refunded",
      (at) => [at.deposit(100), at.deposit(100, 2), at.refund(100), at.refund(100, 2)],
      "partial refunded 200",
      ({ violations }) => expect(violations[0].figures).to.eql([{ label: "first payment_id not seen", value: "1" }]),
    );
    escrowCase(
      "a deposit, then the like refund of a later one that was missed",
      (at) => [at.deposit(100), at.refund(100, 1)],
      "partial unknown 100",
    );
    escrowCase(
      "a deposit, then a like withdrawal by another payee",
      (at) => [at.deposit(100), at.withdrawal(100, {}, OTHER_PAYEE)],
      "partial unknown 100",
    );
    escrowCase(
      "a payment withdrawn and also refunded, beside another payee's like deposit",
      (at) => [at.deposit(100), at.deposit(100, 1, {}, OTHER_PAYEE), at.withdrawal(100), at.refund(100)],
      "partial unknown 200",
      (receipt) => expect(brokenChecks(receipt)).to.eql(["within-deposits", "movements-covered"]),
    );
    escrowCase(
      "two payees, each with a payment withdrawn and one refunded",
      (at) => [
        ...[PAYEE, OTHER_PAYEE, OTHER_PAYEE, PAYEE].map((payee, id) => at.deposit(10 + id, id, {}, payee)),
        ...[at.refund(12, 2), at.withdrawal(10), at.withdrawal(11, {}, OTHER_PAYEE), at.refund(13, 3)],
      ],
      "full paid 21",
      ({ money }) => expect(money).not.to.have.property("payee"),
    );
    escrowCase(
      "the first payee's deposit refunded, and the second's withdrawn",
      (at) => [at.deposit(100), at.deposit(30, 1, {}, OTHER_PAYEE), at.refund(100), at.withdrawal(30, {}, OTHER_PAYEE)],
      "full paid 30",
      ({ money }) => expect(money.payee).to.equal(OTHER_PAYEE),
    );
    escrowCase(
      "two payees, one of whom has withdrawn",
      (at) => [at.deposit(100), at.deposit(30, 1, {}, OTHER_PAYEE), at.withdrawal(100)],
      "partial held 30",
      ({ money }) => expect(money).not.to.have.property("payee"),
    );
    escrowCase(
      "two payers",
      (at) => [at.deposit(100), at.deposit(30, 1, {}, PAYEE, randomHex(20)), at.withdrawal(130)],
      "full paid 130",
      ({ money }) => expect([money.payer, money.payee]).to.eql([undefined, PAYEE]),
    );
    escrowCase(
      "a deposit that cannot be decoded",
      (at) => [at.deposit(100), at.withdrawal(100), at.deposit(5, 1, { data: "0x05" })],
      "partial unknown 100",
    );
    escrowCase(
      "a refund from the arbiter's funds that makes the totals match",
      (at) => [at.deposit(100), at.deposit(100, 1), at.withdrawal(100), at.debt("Accrued", 100), at.refund(100)],
      "partial unknown 200",
    );
    escrowCase(
      "the arbiter repaid from a later deposit",
      (at) => [
        at.deposit(100),
        at.withdrawal(100),
        at.debt("Accrued", 100),
        at.refund(100),
        at.deposit(100, 1),
        at.debt("Settled", 100),
      ],
      "full paid 100",
    );
    escrowCase(
      "an early withdrawal with a fee",
      (at) => [
        at.deposit(100),
        at.withdrawal(100),
        at.log("WithdrawalFeePaid(address indexed to, uint256 amount)", { to: PAYEE, amount: 3 }),
      ],
      "full paid 100",
    );

    const address = randomHex(20);
    const [arc, base] = [escrow(address), escrow(address, "BASE-SEPOLIA")];
    beforeRestart.push(arc.deposit(100), base.deposit(100), base.withdrawal(100));
    it("has a receipt on each chain that its address is on", () => {
      expect([arc, base].map(({ id }) => verdictOf(receipts.get(id)))).to.eql(["partial held 100", "full paid 100"]);
    });
  });

  describe("a log that comes twice", () => {
    escrowCase(
      "before and after a restart",
      (at) => {
        const story = [at.deposit(100), at.withdrawal(50)];
        afterRestart.push(...story);
        return story;
      },
      "partial held 50",
      ({ events }) => expect(events).to.have.length(2),
    );
    escrowCase(
      "under two notification ids",
      (at) => {
        const half = at.withdrawal(50);
        afterRestart.push(renotified(half));
        return [renotified(at.deposit(100, 0, { firstConfirmDate: "2026-01-01T00:00:00Z" })), half, renotified(half)];
      },
      "partial held 50",
    );
    escrowCase(
      "under two ids, with no time or position of its own",
      (at) => {
        const deposit = at.deposit(100);
        const half = at.withdrawal(50, { firstConfirmDate: undefined, idempotencyKey: undefined });
        afterRestart.push(renotified(half));
        return [deposit, half];
      },
      "partial held 50",
    );
    escrowCase(
      "as one refund at two places in a block",
      (at) => {
        const [deposits, refund] = [[at.deposit(100), at.deposit(100, 1)], at.refund(100)];
        return [...deposits, refund, renotified(refund, { logIndex: "3" })];
      },
      "partial held 100",
    );
    for (const [field, first, second] of [
      ["logIndex", "0", "1"],
      ["idempotencyKey", "a", "b"],
    ]) {
      escrowCase(
        `as two like logs of one transaction, told apart by ${field}`,
        (at) => {
          const [deposit, half] = [at.deposit(100), at.withdrawal(50, { [field]: first })];
          return [deposit, half, renotified(half, { [field]: second })];
        },
        "full paid 100",
      );
    }
    escrowCase(
      "not at all, when a restart falls between deposit and withdrawal",
      (at) => {
        const deposit = at.deposit(100);
        afterRestart.push(at.withdrawal(100));
        return [deposit];
      },
      "full paid 100",
    );
  });

  describe("a transfer", () => {
    const through =
      (...states: string[]) =>
      (id: string) =>
        states.map((state) => transaction(id, state));
    for (const state of ["QUEUED", "CONFIRMED", "STUCK", "NOT_YET_INVENTED"]) {
      transferCase(`at ${state}`, through(state), "partial unknown 1.25");
    }
    for (const state of ["FAILED", "DENIED", "CANCELLED", "CANCELED"]) {
      transferCase(state, through("QUEUED", state), "partial not_paid 1.25");
    }
    transferCase("CONFIRMED, then COMPLETE", through("CONFIRMED", "COMPLETE"), "full paid 1.25", ({ money }) =>
      expect(money).to.include({ verified: true, asset: USDC, payer: PAYER, payee: PAYEE }),
    );
    transferCase("COMPLETE, then CONFIRMED", (id) => through("CONFIRMED", "COMPLETE")(id).reverse(), "full paid 1.25");
    transferCase("FAILED, then COMPLETE", through("FAILED", "COMPLETE"), "full paid 1.25", ({ exceptions }) =>
      expect(exceptions[0]).to.have.property("resolved_by"),
    );
    transferCase("COMPLETE, then FAILED", through("COMPLETE", "FAILED"), "partial paid 1.25");
    transferCase(
      "STUCK, then accelerated",
      (id) => [transaction(id, "STUCK"), transaction(id, "COMPLETE", { txHash: "0xAB" })],
      "full paid 1.25",
      ({ money }) => expect(money.reference).to.equal("0xab"),
    );
    transferCase(
      "whose amount changes",
      (id) => [transaction(id, "SENT"), transaction(id, "COMPLETE", { amounts: ["9"] })],
      "partial unknown 1.25",
    );
    transferCase(
      "delivered before and after a restart",
      (id) => {
        afterRestart.push(transaction(id, "COMPLETE"));
        return afterRestart.slice(-1);
      },
      "full paid 1.25",
      ({ events }) => expect(events).to.have.length(1),
    );

    const three = ["one", "two", "three"];
    beforeRestart.push(...three.map((id) => transaction(id, "COMPLETE")));
    it("has a receipt and a payment id of its own, among three to one payee", () => {
      expect(three.map((id) => verdictOf(receipts.get(id)))).to.eql(Array(3).fill("full paid 1.25"));
      expect(new Set(three.map((id) => receipts.get(id).money.payment_id)).size).to.equal(3);
    });

    const sameTransfer = { txHash: randomHex(32), amounts: ["1.250"] };
    beforeRestart.push(
      transaction("sent", "COMPLETE", { txHash: sameTransfer.txHash }),
      transaction("received", "COMPLETE", sameTransfer, "inbound"),
    );
    it("leaves its payment id to the wallet that sent it", () => {
      expect(["sent", "received"].map((id) => receipts.get(id).money.payment_id)).to.eql(["sent", undefined]);
    });
  });

  const paidOut = escrow();
  beforeRestart.push(
    paidOut.deposit(1250000),
    paidOut.withdrawal(1250000),
    transaction("payout", "COMPLETE", { sourceAddress: `0x${paidOut.id.slice(-40).toUpperCase()}` }, "inbound"),
  );
  it("makes a payout to one's own wallet a part of its escrow", () => {
    expect(receipts.get("payout").money.part_of).to.equal(receipts.get(paidOut.id).money.payment_id);
    expect(receipts.get("sent").money).not.to.have.property("part_of");
  });

  it("shows both kinds of amount in USDC", async () => {
    const show = async (id: string) => (await cli(["receipt", "show", id], { cwd })).stdout;
    const [id] = [...receipts].find(([, receipt]) => verdictOf(receipt) === "partial held 99");
    expect(await show(id))
      .to.match(/^0\.000099 test USDC {2}HELD \(verified\)/)
      .and.include("Do not deposit again");
    expect(await show("three")).to.match(/^1\.25 test USDC {2}PAID \(verified\)/);
  });
});
