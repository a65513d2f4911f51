import { randomBytes } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { x402Client, x402HTTPClient } from "@x402/core/client";
import axios from "axios";
import { createFileEventReader, createFileEventWriter, type FileEventWriter } from "haia-trace/file";
import { trace, traceAxios, traceFetch, traceHandler, traceTransport } from "haia-trace/x402";
import { compare, type Suite, type Timing, timeCall } from "../harness.js";

const PAYMENTS = 2000;
const ROUNDS = 9;
const URL = "https://api.example.com/report";
const hex = (bytes: number): string => `0x${randomBytes(bytes).toString("hex")}`;

const option = {
  scheme: "exact",
  network: "eip155:84532",
  asset: hex(20),
  amount: "10000",
  payTo: hex(20),
  maxTimeoutSeconds: 300,
  extra: { name: "USDC", version: "2" },
} as const;
const offer = {
  x402Version: 2,
  resource: { url: URL, description: "Report", mimeType: "application/json" },
  accepts: [option],
};

const [from, signature] = [hex(20), hex(65)];
const authorization = { from, to: option.payTo, value: option.amount, validAfter: "0", validBefore: "2000000000" };
const settlement = { success: true, transaction: hex(32), network: option.network, payer: from };
const headers = { "payment-response": btoa(JSON.stringify(settlement)) };

const newPayload = (): Record<string, unknown> => ({ authorization: { ...authorization, nonce: hex(32) }, signature });
const newHeader = (): string =>
  btoa(JSON.stringify({ x402Version: 2, resource: offer.resource, accepted: option, payload: newPayload() }));
const serve = async (..._request: unknown[]): Promise<Response> => new Response("{}", { headers });

/** Makes one payment, with no signing and no network, so that capture's share stands out of the noise. */
type Stack = (writer?: FileEventWriter) => () => Promise<unknown>;

const STACKS: Record<string, Stack> = {
  "`trace` and `traceFetch`"(writer) {
    const client = new x402Client().setSpendControls(false).register(option.network, {
      scheme: "exact",
      createPaymentPayload: async (x402Version) => ({ x402Version, payload: newPayload() }),
    });
    const http = new x402HTTPClient(client);
    if (writer) trace(client, { writer });
    const send = writer ? traceFetch(serve, { writer }) : serve;
    return async () => {
      const payment = await client.createPaymentPayload(offer);
      const response = await send(URL, { headers: new Headers(http.encodePaymentSignatureHeader(payment)) });
      await http.processPaymentResult(payment, (name) => response.headers.get(name), response.status);
      await response.text();
    };
  },
  "`traceAxios`"(writer) {
    const api = axios.create({
      adapter: async (config) => ({ config, headers, status: 200, statusText: "", data: {} }),
    });
    if (writer) traceAxios(api, { writer });
    return () => api.get(URL, { headers: { "payment-signature": newHeader() } });
  },
  "`traceHandler`"(writer) {
    const handler = writer ? traceHandler(serve, { writer }) : serve;
    return async () => (await handler(new Request(URL, { headers: { "payment-signature": newHeader() } }))).text();
  },
  "`traceTransport`"(writer) {
    const transport = { send: async (_message: object) => {}, onmessage(_message: object) {} };
    if (writer) traceTransport(transport, { writer });
    return async () => {
      const params = { name: "report", _meta: { "x402/payment": newHeader() } };
      await transport.send({ id: 1, method: "tools/call", params });
      transport.onmessage({ id: 1, result: { _meta: { "x402/payment-response": settlement } } });
    };
  },
};

async function perPayment(pay: () => unknown): Promise<number> {
  const { ms } = await timeCall(async () => {
    for (let count = 0; count < PAYMENTS; count++) await pay();
  });
  return ms / PAYMENTS;
}

export const run: Suite = async ({ scratch, report }) => {
  for (const [at, [name, stack]] of Object.entries(STACKS).entries()) {
    const path = join(scratch, `x402-${at}.ndjson`);
    const writer = createFileEventWriter(path);
    const [traced, untraced] = [stack(writer), stack()];
    await traced();
    const events = createFileEventReader(path)
      .read()
      .filter(({ context_id }) => context_id);

    const file = openSync(join(scratch, "x402-floor.ndjson"), "a");
    const append = (): void => {
      for (const event of events) writeSync(file, `${JSON.stringify(event)}\n`);
    };
    const added = async (): Promise<Timing> => ({ ms: (await perPayment(traced)) - (await perPayment(untraced)) });
    report({
      work: `x402: time added to a payment by ${name}, with the file sink`,
      baselineName: `stringify and append its ${events.length} events`,
      ...(await compare(ROUNDS, added, async () => ({ ms: await perPayment(append) }))),
    });
    closeSync(file);
    writer.close();
  }
};
