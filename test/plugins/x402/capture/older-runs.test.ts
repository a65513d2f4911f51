import { expect } from "chai";
import { createRecorder } from "haia-trace";
import { TERMS } from "../../../support/events.js";
import { outcomeOf } from "../support/delivery.js";
import { receiptsOf } from "../support/receipts.js";
import { hex } from "../support/stubs.js";

const transaction = hex(32);

/** A buyer's payment as earlier releases recorded it, with this answer, and then confirmed by the chain. */
function outcomeAfter(answer?: string, fields = {}, requirements = {}) {
  const { event } = createRecorder({ adapter: "trace-x402" });
  const terms = { requirements: { ...TERMS, ...requirements } };
  const steps = ["x402.payment.creating", "x402.payment.submitted"].map((type) => [type, terms]);
  if (answer) steps.push([answer, { ...terms, ...fields }]);
  const events = steps.map(([event_type, payload]) => event({ event_type, payload, context_id: "a", role: "client" }));
  const payload = { transaction, amount: TERMS.amount };
  events.push(event({ event_type: "chain.transfer.confirmed", payload, context_id: "a" }));
  return outcomeOf(receiptsOf("buyer", events)[0]);
}

describe("x402 runs from earlier releases", () => {
  it("have a 200 with no settlement header as delivered", () => {
    const fields = { response_status: 200, error: { message: "the seller answered HTTP 200" } };
    expect(outcomeAfter("x402.payment.failed", fields)).to.equal("full paid verified, delivered");
  });

  it("have a lost answer and an error status as failed", () => {
    for (const fields of [{ error: { name: "TypeError" } }, { response_status: 502 }]) {
      expect(outcomeAfter("x402.payment.failed", fields)).to.equal("partial paid verified, failed");
    }
  });

  it("are not contradicted by an empty transaction, or by a network's v1 name", () => {
    const answered = (settle: object) =>
      outcomeAfter(
        "x402.payment.responded",
        { settle: { success: true, transaction, ...settle } },
        { network: "eip155:84532" },
      );
    for (const settle of [{ transaction: "" }, { network: "base-sepolia" }])
      expect(answered(settle)).to.equal("full paid verified, unseen");
    for (const settle of [{ transaction: hex(32) }, { network: "base" }, { network: "polygon" }]) {
      expect(answered(settle)).to.equal("partial paid verified, unseen");
    }
  });

  it("are never full without an answer", () => {
    expect(outcomeAfter()).to.equal("partial paid verified, unseen");
    expect(outcomeAfter("x402.payment.failed", { error: { name: "OddError" } })).to.equal(
      "partial paid verified, unseen",
    );
  });
});
