import { expect } from "chai";
import fc from "fast-check";
import { traceFetch, traceHandler, traceTransport } from "haia-trace/x402";
import { memoryWriter } from "../support/receipts.js";
import { eip3009Payload, header, OPTION, PAYER } from "../support/stubs.js";

const SECRET = "Zk3vQ9xT7mB2nL8pR4wY6cH1dF5gJ0sA";
const SIGNATURE = `0x${Buffer.from(SECRET.repeat(3)).toString("hex").slice(0, 130)}`;
const URL = `https://user:${SECRET}@api.example.com/v2/${SECRET}?key=${SECRET}`;
const NONCE = `0x${"5c".repeat(32)}`;

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(SIGNATURE, URL, `https://rpc/${SECRET}`, { toString: 1, valueOf: 1 }, [SIGNATURE]),
);
/** Usually one of these, and sometimes anything. */
const mostly = (...values: unknown[]) =>
  fc.oneof(
    {
      weight: 6,
      arbitrary: fc.oneof(...values.map((value) => (value instanceof fc.Arbitrary ? value : fc.constant(value)))),
    },
    junk,
  );
const someOf = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });

const option = fc.record({
  scheme: mostly("exact", "upto", "auth-capture", "batch-settlement"),
  network: mostly(OPTION.network, "base-sepolia", "solana"),
  ...{ asset: mostly(OPTION.asset), amount: mostly("10000"), payTo: mostly(OPTION.payTo) },
  extra: mostly(
    {},
    someOf({ primaryType: mostly("Permit"), assetTransferMethod: mostly("erc7710"), paymentFlow: mostly("escrow") }),
  ),
});
const authorization = fc.record({ from: mostly(PAYER), nonce: mostly(NONCE, "0"), validBefore: mostly("1") });
const payload = fc.oneof(
  fc.record({ authorization: mostly(authorization), signature: mostly(SIGNATURE) }),
  someOf({
    ...{ authorization: mostly(eip3009Payload().authorization), permit2Authorization: mostly(authorization) },
    ...{ permissionContext: mostly(SIGNATURE), transaction: mostly(fc.base64String({ maxLength: 400 })) },
    ...{ voucher: someOf({ channelId: junk, maxClaimableAmount: junk }), type: mostly("void"), paymentInfo: junk },
  }),
  junk,
);
const payment = fc.record({
  x402Version: mostly(2),
  resource: mostly({ url: URL, description: `The answer to ${URL}` }),
  accepted: mostly(option),
  payload,
});
const failure = mostly(
  `HTTP request failed. URL: ${URL}`,
  `failed (400): {"invalidReason":"${SECRET}"}`,
  `key ${SECRET}`,
);
const settlement = someOf({
  ...{ success: mostly(true, false), transaction: mostly(NONCE), network: junk, payer: junk, amount: junk },
  ...{ errorReason: failure, error: failure, extra: someOf({ chargedAmount: junk, channelState: junk }) },
});
const answer = fc.record({
  status: fc.constantFrom(200, 402, 500),
  settlement: fc.option(mostly(settlement)),
  body: someOf({ error: failure }),
});

/** The only payloads whose unused nonce proves that nothing moved. */
function hasKnownMechanism({ accepted, payload }) {
  if (!["exact", "upto", "auth-capture"].includes(accepted?.scheme)) return false;
  if (payload?.permit2Authorization) return true;
  const { primaryType, assetTransferMethod } = accepted.extra ?? {};
  return accepted.scheme !== "upto" && payload?.authorization && !primaryType && !assetTransferMethod;
}

describe("x402 capture, on any wire values", () => {
  it("never throws, stores a secret, or lets an unknown mechanism be called unpaid", async () => {
    const states = new Set<unknown>();
    const property = fc.asyncProperty(payment, answer, async (signed, { status, settlement, body }) => {
      const [writer, errors] = [memoryWriter(), [] as Error[]];
      const options = { writer, onError: (error: Error) => errors.push(error) };
      const response = Response.json(body, {
        status,
        headers: settlement ? { "payment-response": header(settlement) } : {},
      });
      const handler = traceHandler(async () => response, options);
      const send = traceFetch((_url, init) => handler(new Request(`https://seller/${SECRET}`, init)), options);
      expect(await send(URL, { headers: { "payment-signature": header(signed) } })).to.equal(response);
      expect(await response.text()).to.equal(JSON.stringify(body));

      const transport = traceTransport({ send: async (_message) => {}, onmessage(_message) {} }, options);
      await transport.send({ id: 1, method: "tools/call", params: { _meta: { "x402/payment": signed } } });
      transport.onmessage({ id: 1, result: { isError: status > 200, _meta: { "x402/payment-response": settlement } } });
      await new Promise(setImmediate);

      expect(errors.map((error) => error.cause ?? error)).to.eql([]);
      expect(JSON.stringify(writer.events))
        .not.to.include(SECRET.slice(0, 12))
        .and.not.to.include(SIGNATURE.slice(2, 26));
      for (const { context_id, ...last } of new Map(writer.events.map((event) => [event.context_id, event])).values()) {
        const expired = { event_type: "chain.authorization.expired", role: undefined, payload: { valid_before: "2" } };
        if (context_id && last.role === "client")
          writer.write({ ...last, ...expired, context_id, event_id: context_id });
      }
      for (const { money, events } of writer.receipts("buyer")) {
        const isTransaction = events.some(({ payload }) => payload.payment?.kind === "transaction");
        if (money?.state === "not_paid" && !isTransaction) expect(hasKnownMechanism(signed)).to.be.ok;
        states.add(money?.state);
      }
    });
    await fc.assert(property, { seed: 402, numRuns: process.env.HAIA_TRACE_SOAK ? 10_000 : 500 });
    expect([...states]).to.include.members(["not_paid", "paid", "unknown"]);
  });
});
