/** Payload fields and their Solidity types, in the order of the log's words. */
type Arguments = Record<string, "address" | "uint256">;

interface EscrowLog {
  name: string;
  indexed: Arguments;
  data: Arguments;
  /** It happens once for each payment id. */
  isUnique?: boolean;
}

const AMOUNT: Arguments = { amount: "uint256" };
const DEBT = { indexed: { recipient: "address", arbiter: "address" }, data: AMOUNT } as const;

/** The events of Circle's RefundProtocol contract, by their whole signatures. */
export const ESCROW_LOGS: ReadonlyMap<string, EscrowLog> = new Map<string, EscrowLog>([
  [
    "PaymentCreated(uint256,address,uint256,uint256,address)",
    {
      name: "payment_created",
      indexed: { payment_id: "uint256", to: "address", refund_to: "address" },
      data: { amount: "uint256", release_timestamp: "uint256" },
      isUnique: true,
    },
  ],
  ["Withdrawal(address,uint256)", { name: "withdrawal", indexed: { to: "address" }, data: AMOUNT }],
  [
    "Refund(uint256,address,uint256)",
    { name: "refund", indexed: { payment_id: "uint256", refund_to: "address" }, data: AMOUNT, isUnique: true },
  ],
  [
    "WithdrawalFeePaid(address,uint256)",
    { name: "withdrawal_fee_paid", indexed: { recipient: "address" }, data: AMOUNT },
  ],
  [
    "RefundToUpdated(uint256,address,address)",
    {
      name: "refund_to_updated",
      indexed: { payment_id: "uint256", old_refund_to: "address", new_refund_to: "address" },
      data: {},
    },
  ],
  ["DebtAccrued(address,address,uint256)", { name: "debt_accrued", ...DEBT }],
  ["DebtSettled(address,address,uint256)", { name: "debt_settled", ...DEBT }],
]);

const WORD_DIGITS = 64;
const WORD = { uint256: /^0x[0-9a-f]{64}$/i, address: /^0x0{24}[0-9a-f]{40}$/i };

/** Undefined unless the log has exactly the words that the event calls for. */
export function decodeArguments(log: EscrowLog, topics: unknown, data: unknown): Record<string, string> | undefined {
  const [indexed, unindexed] = [Object.entries(log.indexed), Object.entries(log.data)];
  const hex = data || "0x";
  if (!Array.isArray(topics) || topics.length !== 1 + indexed.length) return undefined;
  if (typeof hex !== "string" || !hex.startsWith("0x") || hex.length !== 2 + unindexed.length * WORD_DIGITS) {
    return undefined;
  }
  const dataWords = unindexed.map((_, at) => `0x${hex.slice(2 + at * WORD_DIGITS, 2 + (at + 1) * WORD_DIGITS)}`);
  const words: unknown[] = [...topics.slice(1), ...dataWords];

  const decoded: Record<string, string> = {};
  for (const [at, [name, type]] of [...indexed, ...unindexed].entries()) {
    const word = words[at];
    if (typeof word !== "string" || !WORD[type].test(word)) return undefined;
    decoded[name] = type === "address" ? `0x${word.slice(-40).toLowerCase()}` : BigInt(word).toString();
  }
  return decoded;
}
