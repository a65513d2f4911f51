import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import type { TraceEvent } from "haia-trace";
import { createVerifier, createWebhookHandler, type WebhookHandlerOptions } from "haia-trace/circle";
import { encodeAbiParameters, encodeEventTopics, parseAbiItem, toEventSignature } from "viem";

export const KEY_ID = "3d1f6a52-8c1e-4f6b-9d27-5b0e7c4a91f3";
export const SUBSCRIPTION = "5f0c1d1e-7b52-4c0a-9a43-2f6de1b7c810";
export const PAYER = "0x00a329c0648769a73afac7f9381e08fb43dbea72";
export const PAYEE = "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf";
export const USDC = "15dc2b5d-0994-58b0-bf8c-3a0501148ee8";

export function newSigner() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    publicKey,
    privateKey,
    spki: publicKey.export({ type: "spki", format: "der" }).toString("base64"),
    headersFor: (body: string | Uint8Array, keyId: string = KEY_ID) => ({
      "x-circle-signature": sign("sha256", Buffer.from(body), privateKey).toString("base64"),
      "x-circle-key-id": keyId,
    }),
  };
}

/** Stands in for Circle's signing key. */
export const circle = newSigner();

let clock = Date.UTC(2026, 11, 1, 9);

function nextSecond() {
  clock += 1000;
  return new Date(clock).toISOString().replace(".000", "");
}

export function randomHex(bytes: number) {
  return `0x${Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString("hex")}`;
}

export function envelope(notificationType: string, notification: Record<string, unknown>) {
  const timestamp = nextSecond().replace("Z", ".400932910Z");
  const ids = { subscriptionId: SUBSCRIPTION, notificationId: randomUUID() };
  return { ...ids, notificationType, notification, timestamp, version: 2 as const };
}

export type Envelope = ReturnType<typeof envelope>;

/** The same fact in a new notification, as a second subscription would send it. */
export function renotified({ notificationType, notification }: Envelope, changes = {}) {
  return envelope(notificationType, { ...notification, ...changes });
}

export function transaction(id: string, state: string, fields = {}, direction = "outbound") {
  return envelope(`transactions.${direction}`, {
    id,
    blockchain: "ARC-TESTNET",
    walletId: "0b7c3c1e-52a4-5d0f-8a61-7f3e9d2c4b58",
    tokenId: USDC,
    sourceAddress: PAYER,
    destinationAddress: PAYEE,
    amounts: ["1.25"],
    state,
    refId: "",
    errorReason: "",
    txHash: `0x${Buffer.from(id).toString("hex").padEnd(64, "0").slice(0, 64)}`,
    updateDate: nextSecond(),
    ...fields,
  });
}

/** One contract's notifications. Logs are encoded by viem, which shares no code with the decoder. */
export function escrow(contractAddress = randomHex(20), blockchain = "ARC-TESTNET") {
  function log(declaration: string, args: Record<string, unknown>, fields = {}) {
    const event = parseAbiItem(`event ${declaration}`);
    const unindexed = event.inputs.filter(({ indexed }) => !indexed);
    return envelope("contracts.eventLog", {
      contractAddress,
      blockchain,
      idempotencyKey: randomUUID(),
      txHash: randomHex(32),
      eventSignature: toEventSignature(event),
      topics: encodeEventTopics({ abi: [event], args }),
      data: encodeAbiParameters(
        unindexed,
        unindexed.map(({ name }) => args[name]),
      ),
      firstConfirmDate: nextSecond(),
      ...fields,
    });
  }
  const created = "uint256 indexed id, address indexed to, uint256 amount, uint256 release, address indexed refundTo";
  const debt = "address indexed recipient, address indexed arbiter, uint256 amount";
  return {
    id: `${blockchain}:${contractAddress.toLowerCase()}`,
    log,
    deposit: (amount: number | bigint, id = 0, fields = {}, to = PAYEE, refundTo = PAYER) =>
      log(`PaymentCreated(${created})`, { id, to, amount, release: 1800000000, refundTo }, fields),
    withdrawal: (amount: number | bigint, fields = {}, to = PAYEE) =>
      log("Withdrawal(address indexed to, uint256 amount)", { to, amount }, fields),
    refund: (amount: number | bigint, id = 0) =>
      log("Refund(uint256 indexed id, address indexed to, uint256 amount)", { id, to: PAYER, amount }),
    debt: (what: "Accrued" | "Settled", amount: number) =>
      log(`Debt${what}(${debt})`, { recipient: PAYEE, arbiter: PAYER, amount }),
    call: (state: string, fields = {}) =>
      transaction(randomUUID(), state, {
        operation: "CONTRACT_EXECUTION",
        contractAddress,
        blockchain,
        tokenId: undefined,
        destinationAddress: undefined,
        amounts: [],
        ...fields,
      }),
  };
}

export function circleVerifier() {
  return createVerifier({ resolveKey: (keyId) => (keyId === KEY_ID ? circle.spki : null) });
}

/** A handler that trusts `circle`, and the events that it wrote. */
export function handlerFor(options: Partial<WebhookHandlerOptions> = {}) {
  const written: TraceEvent[] = [];
  const write = (event: TraceEvent) => written.push(event) > 0;
  const { handle } = createWebhookHandler({ verifier: circleVerifier(), write, ...options });
  const deliver = (value: unknown) => {
    const body = JSON.stringify(value);
    return handle(body, circle.headersFor(body));
  };
  return { written, handle, deliver };
}
