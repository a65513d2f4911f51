import { randomBytes, randomUUID } from "node:crypto";
import type { NotificationEnvelope } from "../normalize/envelope.js";

/** A notification's type and fields, given the time at which it happened. */
type Step = (time: string) => [type: string, notification: Record<string, unknown>];

const BLOCKCHAIN = "ARC-TESTNET";
const USDC_TOKEN_ID = "15dc2b5d-0994-58b0-bf8c-3a0501148ee8";
const PAYER = `0x${"a1".repeat(20)}`;
const PAYEE = `0x${"b2".repeat(20)}`;
const THREE_USDC = 3_000_000;

export const SCENARIOS = {
  transfer: () => transfer("QUEUED", "SENT", "CONFIRMED", "COMPLETE"),
  "transfer-failed": () => transfer("QUEUED", "FAILED"),
  "transfer-stuck": () => transfer("QUEUED", "SENT", "STUCK"),
  escrow: (at = newContract()) => [deposit(at, 0), withdrawal(at)],
  "escrow-refunded": (at = newContract()) => [deposit(at, 0), refund(at, 0)],
  "escrow-held": (at = newContract()) => [deposit(at, 0), deposit(at, 1), withdrawal(at)],
  "escrow-retried": (at = newContract()) => [failedDeposit(at), deposit(at, 0), withdrawal(at)],
} satisfies Record<string, () => Step[]>;

export type Scenario = keyof typeof SCENARIOS;

/** A new telling of a story, one step a second, ending now. */
export function notificationsOf(scenario: Scenario): NotificationEnvelope[] {
  const steps = SCENARIOS[scenario]();
  const [subscriptionId, end] = [randomUUID(), Date.now()];
  return steps.map((step, index) => {
    const timestamp = new Date(end - (steps.length - 1 - index) * 1000).toISOString();
    const [notificationType, notification] = step(timestamp);
    return { subscriptionId, notificationId: randomUUID(), notificationType, notification, timestamp, version: 2 };
  });
}

function transfer(...states: string[]): Step[] {
  const txHash = randomHex(32);
  const terms = { id: randomUUID(), operation: "TRANSFER", tokenId: USDC_TOKEN_ID, destinationAddress: PAYEE };
  return states.map((state) =>
    transaction(state, { ...terms, amounts: ["1.25"], ...(!["QUEUED", "FAILED"].includes(state) && { txHash }) }),
  );
}

function failedDeposit(contractAddress: string): Step {
  const call = {
    operation: "CONTRACT_EXECUTION",
    contractAddress,
    abiFunctionSignature: "pay(address,uint256,address)",
  };
  return transaction("FAILED", { id: randomUUID(), ...call });
}

function transaction(state: string, fields: Record<string, unknown>): Step {
  const errorReason = state === "FAILED" ? "INSUFFICIENT_TOKEN" : "";
  return (updateDate) => [
    "transactions.outbound",
    { ...fields, blockchain: BLOCKCHAIN, sourceAddress: PAYER, state, errorReason, updateDate },
  ];
}

function deposit(contract: string, paymentId: number): Step {
  const topic = "0x486c28b596bfe32630403db87ced721d18a0d6184e1990d2a06a9cb2e11265cc";
  const signature = "PaymentCreated(uint256,address,uint256,uint256,address)";
  return log(contract, signature, [topic, paymentId, PAYEE, PAYER], [THREE_USDC, 0]);
}

function withdrawal(contract: string): Step {
  const topic = "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65";
  return log(contract, "Withdrawal(address,uint256)", [topic, PAYEE], [THREE_USDC]);
}

function refund(contract: string, paymentId: number): Step {
  const topic = "0x21e12a7cad0da5928167e1084ea4d5fdf8d9af66657a2543a9ac76a0ca081477";
  return log(contract, "Refund(uint256,address,uint256)", [topic, paymentId, PAYER], [THREE_USDC]);
}

function log(contractAddress: string, eventSignature: string, topics: (string | number)[], data: number[]): Step {
  const word = (value: string | number): string => BigInt(value).toString(16).padStart(64, "0");
  return (firstConfirmDate) => [
    "contracts.eventLog",
    {
      contractAddress,
      blockchain: BLOCKCHAIN,
      idempotencyKey: randomUUID(),
      txHash: randomHex(32),
      eventSignature,
      topics: topics.map((topic) => `0x${word(topic)}`),
      data: `0x${data.map(word).join("")}`,
      firstConfirmDate,
    },
  ];
}

function newContract(): string {
  return randomHex(20);
}

function randomHex(bytes: number): string {
  return `0x${randomBytes(bytes).toString("hex")}`;
}
