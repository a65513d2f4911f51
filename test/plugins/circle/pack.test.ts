import { expect } from "chai";
import { cliJson } from "../../support/cli.js";
import { event, ndjson } from "../../support/events.js";
import { tempDir } from "../../support/folders.js";
import { escrow, handlerFor, renotified, transaction } from "./deliveries.js";
import { receiptsIn, verdictOf } from "./servers.js";

describe("the Circle pack", () => {
  it("does not call an escrow resolved when its events have no amounts", async () => {
    const cwd = tempDir({
      "run.ndjson": ndjson([event("circle.contract.payment_created"), event("circle.contract.withdrawal")]),
    });
    expect(verdictOf((await receiptsIn(cwd, "run.ndjson")).get("op"))).to.equal("partial unknown undefined");
  });

  for (const [how, first, second] of [
    ["has no time of its own", undefined, undefined],
    ["is confirmed again after a re-org", "2030-01-01T00:00:00Z", "2030-01-01T00:00:09Z"],
  ]) {
    it(`counts a log once that two processes record, when it ${how}`, async () => {
      const at = escrow();
      const [deposit, half] = [at.deposit(100), at.withdrawal(50, { firstConfirmDate: first })];
      const deliveries = [deposit, half, renotified(half, { firstConfirmDate: second })];
      const results = await Promise.all(deliveries.map((value) => handlerFor().deliver(value)));
      const cwd = tempDir({ "run.ndjson": ndjson(results.flatMap(({ events }) => events)) });
      expect(verdictOf((await receiptsIn(cwd, "run.ndjson")).get(at.id))).to.equal("partial held 50");
    });
  }

  it("counts an escrow's payout to one's own wallet once in a report", async () => {
    const at = escrow();
    const payout = transaction("payout", "COMPLETE", { sourceAddress: at.id.slice(-42) }, "inbound");
    const { written, deliver } = handlerFor();
    for (const delivery of [at.deposit(1250000), at.withdrawal(1250000), payout]) await deliver(delivery);
    const cwd = tempDir({ "run.ndjson": ndjson(written) });
    expect((await receiptsIn(cwd, "run.ndjson")).size).to.equal(2);
    const { totals } = await cliJson(["report"], { cwd });
    expect(totals.map(({ state, amount, count }) => [state, amount, count])).to.eql([["paid", "1250000", 1]]);
  });

  it("holds a failed evaluation against an escrow until the criteria are evaluated", async () => {
    const at = escrow();
    const results = await Promise.all([at.deposit(1), at.withdrawal(1)].map(handlerFor().deliver));
    const own = ["evaluation_failed", "assessed"].map((what) =>
      event(`escrow.criteria.${what}`, {}, { context_id: at.id }),
    );
    for (const [count, verdict] of [
      [1, "partial paid 1"],
      [2, "full paid 1"],
    ]) {
      const cwd = tempDir({
        "run.ndjson": ndjson([...results.flatMap(({ events }) => events), ...own.slice(0, count)]),
      });
      expect(verdictOf((await receiptsIn(cwd, "run.ndjson")).get(at.id))).to.equal(verdict);
    }
  });

  it("leaves escrow.* to the app, with any type, role and field", async () => {
    const stage =
      "{ id: a, required: true, match: [{ event: escrow.dispute.opened, role: buyer, where: { mine: 1 } }, { event: escrow.work.delivered, role: seller }] }";
    const cwd = tempDir({
      "mine.yaml": `template: mine\nversion: 1\nstages: [${stage}]\n`,
      "run.ndjson": ndjson([event("escrow.dispute.opened", { mine: 1 }, { role: "buyer" })]),
    });
    expect((await receiptsIn(cwd, "run.ndjson", "--template", "./mine.yaml")).get("op").completeness).to.equal("full");
  });

  for (const [template, verdicts] of Object.entries({
    "escrow-arc": ["full paid 3000000", "full refunded 3000000", "partial held 3000000"],
    "circle-transfer": ["full paid 1.25", "partial unknown 1.25", "partial not_paid 1.25"],
  })) {
    it(`has a sample for ${template}`, async () => {
      expect((await cliJson(["sample", template])).runs[0].receipts.map(verdictOf)).to.eql(verdicts);
    });
  }
});
