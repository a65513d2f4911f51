// Prints the heap in use part of the way through 100,000 payments and at the end. A third are abandoned, a third lost.
import { EventEmitter } from "node:events";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { eip3009Payload, header, OPTION, offerOf, settlementOf, stubClient } from "./stubs.js";

let [events, nonce] = [0, 0];
const options = { writer: { write: () => ++events > 0, close() {} } };
const { authorization } = eip3009Payload();
const client = stubClient({ payload: () => ({ authorization: { ...authorization, nonce: String(++nonce) } }) });
trace(client, options);
const lose = traceFetch(() => Promise.reject("fetch failed"), options);
const watch = traceMiddleware(options);
const settleResponse = settlementOf();

const heaps: number[] = [];
for (let count = 1; count <= 100_000; count++) {
  const paymentPayload = await client.createPaymentPayload(offerOf({}, `https://example.com/${count}`));
  const headers = { "payment-signature": header(paymentPayload) };
  if (count % 3 === 0) await client.handlePaymentResponse({ paymentPayload, requirements: OPTION, settleResponse });
  if (count % 3 === 1) await lose("https://example.com", { headers }).catch(() => {});
  watch({ headers }, Object.assign(new EventEmitter(), { statusCode: 200, getHeader() {} }));
  // A full cycle of the tables apart, so that both readings find them equally full.
  if (count !== 100_000 - 8 * 8192 && count !== 100_000) continue;
  globalThis.gc?.();
  heaps.push(process.memoryUsage().heapUsed);
}
console.log(JSON.stringify({ heaps, events }));
