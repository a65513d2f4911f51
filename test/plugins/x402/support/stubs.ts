import { randomBytes } from "node:crypto";
import { x402Client } from "@x402/core/client";
import { x402Facilitator } from "@x402/core/facilitator";
import { x402ResourceServer } from "@x402/core/server";
import { TERMS } from "../../../support/events.js";

// The SDK's real classes, with schemes that sign nothing and need no chain.

export const hex = (bytes: number) => `0x${randomBytes(bytes).toString("hex")}`;
export const PAYER = "0x3333333333333333333333333333333333333333";
export const OPTION = {
  scheme: "exact",
  network: "eip155:84532",
  asset: TERMS.asset,
  amount: TERMS.amount,
  payTo: TERMS.pay_to,
  maxTimeoutSeconds: 300,
  extra: {},
};

export const offerOf = (option = {}, url = "https://api.example.com/report") => ({
  x402Version: 2,
  resource: { url },
  accepts: [{ ...OPTION, ...option }],
});
export const header = (value: unknown) => Buffer.from(JSON.stringify(value)).toString("base64");
export const settlementOf = (changes = {}) => ({
  success: true,
  transaction: hex(32),
  network: OPTION.network,
  ...changes,
});

export function eip3009Payload() {
  const authorization = {
    from: PAYER,
    to: OPTION.payTo,
    value: OPTION.amount,
    validAfter: "0",
    validBefore: "2000000000",
    nonce: hex(32),
  };
  return { authorization, signature: hex(65) };
}

export interface StubOptions {
  option?: Partial<typeof OPTION>;
  payload?: () => object;
  settle?: () => object | Promise<object>;
  /** More of the seller's scheme. */
  scheme?: object;
}

export function stubClient({ option, payload = eip3009Payload }: StubOptions = {}) {
  const { scheme, network } = { ...OPTION, ...option };
  const createPaymentPayload = async (x402Version: number) => ({ x402Version, payload: payload() });
  return new x402Client().setSpendControls(false).register(network, { scheme, createPaymentPayload });
}

export async function stubParties(options: StubOptions = {}) {
  const option = { ...OPTION, ...options.option };
  const { scheme, network } = option;
  const facilitator = new x402Facilitator().register(network, {
    ...{ scheme, caipFamily: "eip155:*", getExtra: () => undefined, getSigners: () => [] },
    verify: async () => ({ isValid: true }),
    settle: async () => ({ ...settlementOf({ network }), ...(await options.settle?.()) }),
  });
  const server = new x402ResourceServer({
    getSupported: async () => facilitator.getSupported(),
    verify: (...args) => facilitator.verify(...structuredClone(args)),
    settle: (...args) => facilitator.settle(...structuredClone(args)),
  }).register(network, {
    scheme,
    defaultAssetTransferMethod: "default",
    paymentFlows: { default: { supported: ["authorization", "upfront", "escrow"], default: "authorization" } },
    parsePrice: async () => ({ amount: option.amount, asset: option.asset }),
    enhancePaymentRequirements: async (requirements) => requirements,
    ...options.scheme,
  });
  await server.initialize();
  const client = stubClient(options);

  /** One payment through all three, with no HTTP. */
  async function pay() {
    const paymentPayload = await client.createPaymentPayload(offerOf(option));
    const verified = await server.verifyPayment(paymentPayload, option);
    const settleResponse = await server.settlePayment(paymentPayload, option);
    const answer = await client.handlePaymentResponse({ paymentPayload, requirements: option, settleResponse });
    return { paymentPayload, verified, settleResponse, answer };
  }
  return { client, server, facilitator, option, pay };
}

/** A fetch that asks for payment, and gives `answer()` to a request that has one. */
export function stubSeller(answer: () => Response | Promise<Response> = () => paidResponse()) {
  return async (request: Request) => {
    if (request.headers.has("payment-signature")) return answer();
    return new Response(null, { status: 402, headers: { "payment-required": header(offerOf({}, request.url)) } });
  };
}

export const paidResponse = (body: BodyInit = "goods", status = 200) =>
  new Response(body, { status, headers: { "payment-response": header(settlementOf()) } });
