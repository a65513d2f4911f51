import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import { trace, traceFetch } from "haia-trace/x402";
import { memoryWriter } from "../support/receipts.js";
import { offerOf, paidResponse, stubClient, stubSeller } from "../support/stubs.js";

/** Buys each URL in turn, and gives each payment's purchase as a letter. A leading "!" loses the response. */
async function purchases(...steps: (string | number)[]) {
  const [client, writer, { now }] = [stubClient(), memoryWriter(), Date];
  trace(client, { writer });
  try {
    for (const step of steps) {
      if (typeof step === "number") {
        Date.now = () => now() + step * 60_000;
        continue;
      }
      const seller = stubSeller(() =>
        step.startsWith("!") ? Promise.reject(new TypeError("fetch failed")) : paidResponse(),
      );
      await wrapFetchWithPayment(
        traceFetch(seller, { writer }),
        client,
      )(`https://example.com${step.replace("!", "")}`).catch(() => {});
    }
  } finally {
    Date.now = now;
  }
  return lettersOf(writer);
}

function lettersOf(writer: ReturnType<typeof memoryWriter>) {
  const ids = writer.events.flatMap(({ payload }) => payload.purchase_id ?? []);
  return ids.map((id) => "ABCDEF"[[...new Set(ids)].indexOf(id)]).join("");
}

describe("x402 purchases", () => {
  it("keeps deliberate repeats apart", async () => {
    expect(await purchases("/a", "/a", "/a")).to.equal("ABC");
  });

  it("links the retries of a lost response, until one is served", async () => {
    expect(await purchases("!/a", "/b", "!/a", "/a", "/a")).to.equal("ABAAC");
  });

  it("does not take another query, or a much later payment, for a retry", async () => {
    expect(await purchases("!/a?q=1", "/a?q=2", 16, "/a?q=1")).to.equal("ABC");
  });

  it("believes the payment-identifier extension", async () => {
    const [client, writer] = [stubClient(), memoryWriter()];
    trace(client, { writer });
    for (const id of ["pay_order_1", "pay_order_2", "pay_order_1"]) {
      await client.createPaymentPayload({ ...offerOf(), extensions: { "payment-identifier": { info: { id } } } });
    }
    expect(lettersOf(writer)).to.equal("ABA");
    expect(writer.events.at(-1)?.payload.payment).to.include({ identifier: "pay_order_1" });
  });
});
