import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "chai";
import { createRecorder } from "haia-trace";
import { normalizeNotification } from "haia-trace/circle";
import { cliJson } from "../../support/cli.js";
import { ndjson } from "../../support/events.js";
import { tempDir } from "../../support/folders.js";
import { escrow, handlerFor, PAYEE, PAYER, randomHex, transaction } from "./deliveries.js";
import { briefTotals, receiptsIn, recordIn, verdictOf } from "./servers.js";

const folderWith = (...deliveries) => recordIn(tempDir(), deliveries);
const sent = (amount: string, fields = {}, direction = "outbound") =>
  transaction(randomUUID(), "COMPLETE", { amounts: [amount], txHash: randomHex(32), ...fields }, direction);
const reported = async (cwd: string, ...flags: string[]) =>
  briefTotals((await cliJson(["report", ...flags], { cwd })).totals);
const findingsIn = async (cwd: string) => (await cliJson(["report"], { cwd })).findings;
const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

describe("Circle's money in a report", () => {
  it("holds an earlier run's deposit, though a later run balances", async () => {
    const at = escrow();
    const cwd = await recordIn(tempDir(), [at.deposit(500)], "a");
    await recordIn(cwd, [at.deposit(3, 1), at.withdrawal(3)], "b");
    expect(await reported(cwd)).to.eql(["relayed held 500", "relayed paid 3"]);
    expect(verdictOf((await receiptsIn(cwd, "b")).get(at.id))).to.equal("partial held 500");
  });

  it("shows what an escrow paid, refunded and holds, each with its party, and raises nothing", async () => {
    const [at, second, third] = [escrow(), randomHex(20), randomHex(20)];
    const deposits = [at.deposit(100), at.deposit(40, 1, {}, second), at.deposit(25, 2, {}, third)];
    const cwd = await folderWith(...deposits, at.withdrawal(100), at.refund(40, 1));
    const { totals, findings } = await cliJson(["report"], { cwd });
    expect(totals.map(({ state, amount, test }) => [state, amount, test])).to.have.deep.members([
      ["paid", "100", true],
      ["refunded", "40", true],
      ["held", "25", true],
    ]);
    expect(findings).to.eql([]);
    const { movements } = (await receiptsIn(cwd)).get(at.id).money;
    expect(movements.map(({ state, payer, payee, verified }) => [state, payer, payee, verified])).to.eql([
      ["held", PAYER, third, true],
      ["paid", PAYER, PAYEE, true],
      ["refunded", PAYER, second, true],
    ]);
  });

  it("counts a payout in the month that it was made", async () => {
    const at = escrow();
    const cwd = await folderWith(at.deposit(500, 0, { firstConfirmDate: "2026-11-03T00:00:00Z" }), at.withdrawal(500));
    expect(await reported(cwd, "--since", "2026-12-01")).to.eql(["relayed paid 500"]);
    expect(await reported(cwd, "--until", "2026-11-30")).to.eql([]);
  });

  it("counts each unit once when the arbiter refunded and was repaid", async () => {
    const at = escrow();
    const refunded = [at.deposit(100), at.withdrawal(100), at.debt("Accrued", 100), at.refund(100)];
    const cwd = await folderWith(...refunded, at.deposit(150, 1), at.debt("Settled", 100));
    const { movements } = (await receiptsIn(cwd)).get(at.id).money;
    expect(movements.map(({ state, amount }) => `${state} ${amount}`)).to.eql(["paid 100", "refunded 100", "held 50"]);
  });

  it("points to backfill when the first deposit was missed", async () => {
    const at = escrow();
    const findings = await findingsIn(await folderWith(at.deposit(100, 1), at.withdrawal(100)));
    expect(findings).not.to.eql([]);
    for (const { next_step } of findings) expect(next_step).to.include(`circle backfill ${at.id}`);
  });

  it("keeps a top-up apart from a spend", async () => {
    const cwd = await folderWith(sent("1000", {}, "inbound"), sent("10"));
    expect(await reported(cwd)).to.eql(["in paid 1000", "out paid 10"]);
  });

  it("counts two transfers that share a hash twice, and the two ends of each once", async () => {
    const batch = { txHash: randomHex(32) };
    const cwd = await folderWith(sent("250", batch), sent("250", batch));
    expect(await reported(cwd)).to.eql(["out paid 500"]);
    await recordIn(cwd, [sent("250.00", batch, "inbound")], "other-wallet");
    expect(await reported(cwd)).to.eql(["internal paid 250", "out paid 250"]);
    await recordIn(cwd, [sent("250", batch, "inbound")], "other-wallet");
    expect(await reported(cwd)).to.eql(["internal paid 500"]);
  });

  it("suspects two completed payouts with one refId, payee and amount, and no others", async () => {
    const cwd = await folderWith(
      ...[sent("5", { refId: "inv-1" }), sent("5", { refId: "inv-1" })],
      ...[sent("5"), sent("5"), sent("6", { refId: "inv-1" })],
      transaction(randomUUID(), "FAILED", { refId: "inv-2", amounts: ["5"] }),
      sent("5", { refId: "inv-2" }),
    );
    expect((await findingsIn(cwd)).map(({ kind }) => kind)).to.eql(["maybe_paid_more_than_once"]);
  });
});

describe("data that Circle did not vouch for", () => {
  const recorder = createRecorder({ adapter: "my-app" });
  const unsigned = (deliveries) =>
    deliveries.flatMap(normalizeNotification).map((input) => ({ ...recorder.event(input), seq: input.seq }));

  it("is never verified, and yields to the signed delivery", async () => {
    const [paid, held, refunded] = [escrow(), escrow(), escrow()];
    const transfers = [sent("1"), transaction(randomUUID(), "FAILED")];
    const logs = [paid.deposit(1), paid.withdrawal(1), held.deposit(1), refunded.deposit(1), refunded.refund(1)];
    const cwd = tempDir({ ".trace/events/circle.ndjson": ndjson(unsigned([...transfers, ...logs])) });
    const verdicts = async () =>
      [...(await receiptsIn(cwd)).values()].map(({ money }) => [
        money.state,
        money.verified,
        money.movements[0].verified,
      ]);
    const states = ["paid", "not_paid", "paid", "held", "refunded"];
    expect(await verdicts()).to.eql(states.map((state) => [state, false, false]));
    await recordIn(cwd, [...transfers, ...logs]);
    expect(await verdicts()).to.eql(states.map((state) => [state, true, true]));
  });

  it("is vouched for by a handler whose `normalize` builds on normalizeNotification", async () => {
    const delivery = sent("1");
    const { events } = await handlerFor({ normalize: normalizeNotification }).deliver(delivery);
    expect(events).to.eql((await handlerFor().deliver(delivery)).events);
  });
});

describe("a run that version 0.1.0 recorded", () => {
  it("keeps its verdicts, also when every delivery comes again", async () => {
    const { deliveries, verdicts } = JSON.parse(fixture("0.1.0.json"));
    const cwd = tempDir({ ".trace/events/circle.ndjson": fixture("0.1.0.ndjson") });
    const verdictsNow = async () =>
      [...(await receiptsIn(cwd)).values()].map((receipt) => `${verdictOf(receipt)} ${receipt.money.verified}`);
    expect(await verdictsNow()).to.eql(verdicts);
    await recordIn(cwd, deliveries);
    expect(await verdictsNow()).to.eql(verdicts);
  });
});
