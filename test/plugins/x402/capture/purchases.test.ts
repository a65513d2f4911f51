import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import { trace, traceFetch } from "haia-trace/x402";
import { until } from "../support/cleanup.js";
import { memoryWriter } from "../support/receipts.js";
import { header, offerOf, paidResponse, stubClient, stubSeller } from "../support/stubs.js";

const URL = "https://example.com/a";
const post = (body) => ({ method: "POST", body, duplex: "half" });
const lettersOf = (ids: unknown[]) => ids.map((id) => (id ? "ABCDEFG"[[...new Set(ids)].indexOf(id)] : "-")).join("");

/** Makes each request through the SDK, and gives each one's hash as a letter, and the bodies that the seller got. */
async function hashes(...requests: [string, object?][]) {
  const [writer, bodies] = [memoryWriter(), [] as string[]];
  const seller = async (request: Request) => {
    if (request.headers.has("payment-signature")) bodies.push(await request.text());
    return stubSeller()(request);
  };
  const pay = wrapFetchWithPayment(traceFetch(seller, { writer }), stubClient());
  const sent = () => writer.events.filter(({ event_type }) => event_type === "x402.payment.sent");
  for (const [url, init] of requests) {
    await pay(url, init);
    await until(() => sent().length === bodies.length);
  }
  return { letters: lettersOf(sent().map(({ payload }) => payload.request.hash)), bodies };
}

describe("x402 purchases", () => {
  it("tells requests apart by method, whole URL and body", async () => {
    const { letters, bodies } = await hashes(
      [URL],
      [`${URL}?q=1`],
      [URL, { method: "DELETE" }],
      [URL, post("one")],
      [URL, post("two")],
      [URL, post(new TextEncoder().encode("one"))],
      [URL],
    );
    expect(letters).to.equal("ABCDEDA");
    expect(bodies.slice(3, 6)).to.eql(["one", "two", "one"]);
  });

  it("knows a form again under its new boundary", async () => {
    const form = (value: string) => {
      const body = new FormData();
      body.set("name", value);
      return post(body);
    };
    expect((await hashes([URL, form("a")], [URL, form("b")], [URL, form("a")])).letters).to.equal("ABA");
  });

  it("neither hashes nor drains a body that is a stream", async () => {
    const [writer, payment] = [memoryWriter(), await stubClient().createPaymentPayload(offerOf())];
    let pulls = 0;
    const body = new ReadableStream({ pull: (controller) => controller.enqueue(Uint8Array.of(pulls++)) });
    const request = new Request(URL, { ...post(body), headers: { "payment-signature": header(payment) } });
    await traceFetch(async () => paidResponse(), { writer })(request);
    await until(() => writer.types().includes("payment.sent"));
    expect(JSON.stringify(writer.events)).not.to.include('"hash"');
    expect(pulls).to.be.below(4);
    expect((await request.body?.getReader().read())?.value).to.eql(Uint8Array.of(0));
  });

  it("believes the payment-identifier extension", async () => {
    const [client, writer] = [stubClient(), memoryWriter()];
    trace(client, { writer });
    for (const id of ["pay_order_1", "pay_order_2", "pay_order_1"]) {
      await client.createPaymentPayload({ ...offerOf(), extensions: { "payment-identifier": { info: { id } } } });
    }
    expect(lettersOf(writer.receipts("buyer").map(({ money }) => money?.purchase_id))).to.equal("ABA");
    expect(writer.events.at(-1)?.payload.payment).to.include({ identifier: "pay_order_1" });
  });

  it("takes tags and a purchase, each as a value or a function of the request", async () => {
    const [client, writer] = [stubClient(), memoryWriter()];
    trace(client, { writer, tags: { team: "ops", shift: 2, none: undefined } });
    const options = {
      writer,
      tags: ({ method }: Request) => ({ method }),
      purchase: ({ headers }: Request) => headers.get("x-order"),
    };
    const pay = wrapFetchWithPayment(traceFetch(stubSeller(), options), client);
    await pay(URL, { headers: { "x-order": "order-17" } });
    await pay(URL);
    const [named, unnamed] = writer.receipts("buyer");
    expect([named.money?.purchase_id, unnamed.money?.purchase_id]).to.eql(["order-17", undefined]);
    expect(named.events.flatMap(({ payload }) => payload.tags ?? [])).to.eql([
      { team: "ops", shift: "2" },
      { method: "GET" },
    ]);
  });

  it("reports an option that is unknown or broken, and records the payment all the same", async () => {
    const [writer, errors] = [memoryWriter(), [] as Error[]];
    const options = {
      ...{ writer, onError: (error: Error) => errors.push(error), purchse: "a", tags: "team=ops" },
      purchase: () => Promise.reject(new RangeError("no order")),
    };
    await wrapFetchWithPayment(traceFetch(stubSeller(), options), stubClient())(URL);
    expect(errors).to.have.length(3);
    expect(errors[0].message).to.match(/no option "purchse".*"purchase"/);
    expect(writer.verdicts("buyer")).to.eql(["full paid"]);
  });
});
