// One side of a payment in a process of its own, traced with the defaults: party-process.ts SIDE [PAYLOAD]
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { offerOf, stubParties } from "./stubs.js";

const [side, given] = process.argv.slice(2);
const { client, server, facilitator, option } = await stubParties();
trace({ buyer: client, seller: server, facilitator }[side]);
const payment = given ? JSON.parse(given) : await client.createPaymentPayload(offerOf());
if (side === "buyer") {
  const headers = { "payment-signature": btoa(JSON.stringify(payment)) };
  await traceFetch(async () => new Response())("https://example.com", { headers });
  console.log(JSON.stringify(payment));
} else if (side === "seller") {
  const response = { statusCode: 200, getHeader() {}, once() {} };
  traceMiddleware()({ headers: { "payment-signature": btoa(given) } }, response);
  await server.verifyPayment(payment, option);
} else {
  await facilitator.verify(payment, option);
}
