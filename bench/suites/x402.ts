import { randomBytes } from "node:crypto";
import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { x402Client, x402HTTPClient } from "@x402/core/client";
import { createFileEventWriter, type FileEventWriter } from "haia-trace/file";
import { trace, traceFetch } from "haia-trace/x402";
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

/** The SDK's steps for one payment, with no signing and no network, so that capture's share stands out of the noise. */
function buyer(writer?: FileEventWriter): () => Promise<void> {
  const [from, signature] = [hex(20), hex(65)];
  const authorization = { from, to: option.payTo, value: option.amount, validAfter: "0", validBefore: "2000000000" };
  const client = new x402Client().setSpendControls(false).register(option.network, {
    scheme: "exact",
    createPaymentPayload: async (x402Version) => ({
      x402Version,
      payload: { authorization: { ...authorization, nonce: hex(32) }, signature },
    }),
  });
  const http = new x402HTTPClient(client);
  const settlement = btoa(
    JSON.stringify({ success: true, transaction: hex(32), network: option.network, payer: from }),
  );
  let send = async (_url: string, _init: RequestInit): Promise<Response> =>
    new Response("{}", { headers: { "payment-response": settlement } });
  if (writer) {
    trace(client, { writer });
    send = traceFetch(send, { writer });
  }
  return async () => {
    const payment = await client.createPaymentPayload(offer);
    const response = await send(URL, { headers: new Headers(http.encodePaymentSignatureHeader(payment)) });
    await http.processPaymentResult(payment, (name) => response.headers.get(name), response.status);
    await response.text();
  };
}

async function perPayment(pay: () => unknown): Promise<number> {
  const { ms } = await timeCall(async () => {
    for (let count = 0; count < PAYMENTS; count++) await pay();
  });
  return ms / PAYMENTS;
}

export const run: Suite = async ({ scratch, report }) => {
  const path = join(scratch, "x402.ndjson");
  const writer = createFileEventWriter(path);
  const [traced, untraced] = [buyer(writer), buyer()];
  await traced();
  const lines = readFileSync(path, "utf8")
    .split(/(?<=\n)/)
    .slice(1);
  const events: unknown[] = lines.map((line) => JSON.parse(line));

  const file = openSync(join(scratch, "x402-floor.ndjson"), "a");
  const append = (): void => {
    for (const event of events) writeSync(file, `${JSON.stringify(event)}\n`);
  };
  const added = async (): Promise<Timing> => ({ ms: (await perPayment(traced)) - (await perPayment(untraced)) });
  report({
    work: "x402: time that `trace` and `traceFetch` add to a buyer's payment, with the file sink",
    baselineName: `stringify and append its ${events.length} events`,
    ...(await compare(ROUNDS, added, async () => ({ ms: await perPayment(append) }))),
  });
  closeSync(file);
  writer.close();
};
