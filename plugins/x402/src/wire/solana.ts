import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { bytesOfBase64 } from "./values.js";

/** Enough to find a transaction on the chain, and too little to send it. */
export type SolanaFacts = {
  message_hash: string;
  fee_payer?: string;
  blockhash: string;
  /** The owner and the token account of its one transfer. */
  payer?: string;
  source?: string;
  memo?: string;
  /** It never expires. */
  durable_nonce?: true;
};

interface Instruction {
  program: string | undefined;
  accounts: Uint8Array;
  data: Uint8Array;
}

interface Transaction {
  bytes: Uint8Array;
  signatures: number;
  message: Uint8Array;
  keys: Uint8Array[];
  blockhash: Uint8Array;
  instructions: { programAt: number; accounts: Uint8Array; data: Uint8Array }[];
}

const SIGNATURE_BYTES = 64;
const KEY_BYTES = 32;
const LONGEST_BASE64 = 8192;
const SYSTEM_PROGRAM = "11111111111111111111111111111111";
const MEMO_PROGRAM = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";
const TOKEN_PROGRAMS: readonly unknown[] = [
  "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA",
  "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb",
];
const ADVANCE_NONCE = 4;
/** For the token instructions Transfer and TransferChecked, which of the accounts is the owner. */
const OWNER_AT: Record<number, number> = { 3: 2, 12: 3 };
const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/** Undefined if the text is not a Solana transaction. */
export function solanaFactsOf(base64: unknown): SolanaFacts | undefined {
  const transaction = parse(base64);
  if (!transaction) return undefined;
  const addressAt = (at: number | undefined): string | undefined => {
    const key = transaction.keys[at ?? -1];
    return key && base58(key);
  };
  const instructions = transaction.instructions.map(
    ({ programAt, accounts, data }): Instruction => ({ program: addressAt(programAt), accounts, data }),
  );
  const [first] = instructions;
  const transfers = instructions.filter(({ program, data }) => TOKEN_PROGRAMS.includes(program) && ownerAt(data));
  const transfer = transfers.length === 1 ? transfers[0] : undefined;
  const memo = new TextDecoder().decode(instructions.find(({ program }) => program === MEMO_PROGRAM)?.data);
  return {
    message_hash: bytesToHex(sha256(transaction.message)),
    fee_payer: addressAt(0),
    blockhash: base58(transaction.blockhash),
    payer: transfer && addressAt(transfer.accounts[ownerAt(transfer.data) ?? -1]),
    source: addressAt(transfer?.accounts[0]),
    memo: /^[\w.:-]{1,64}$/.test(memo) ? memo : undefined,
    durable_nonce: (first?.program === SYSTEM_PROGRAM && first.data[0] === ADVANCE_NONCE) || undefined,
  };
}

/** The transaction as the buyer sends it, before the facilitator has signed. Any other text is returned as it is. */
export function withoutFeePayerSignature(base64: string): string {
  const transaction = parse(base64);
  if (!transaction || transaction.signatures < 2) return base64;
  return btoa(String.fromCharCode(...transaction.bytes.fill(0, 1, 1 + SIGNATURE_BYTES)));
}

function ownerAt(data: Uint8Array): number | undefined {
  return OWNER_AT[data[0] ?? -1];
}

/** Reads the legacy format and version 0, as far as the instructions. */
function parse(base64: unknown): Transaction | undefined {
  const bytes = typeof base64 === "string" && base64.length <= LONGEST_BASE64 ? bytesOfBase64(base64) : undefined;
  if (!bytes) return undefined;
  let at = 0;
  const take = (count: number): Uint8Array => {
    at += count;
    return bytes.subarray(at - count, at);
  };
  const byte = (): number => bytes[at++] ?? 0;
  // Seven bits to a byte. No length in a transaction needs a third.
  const length = (): number => {
    const low = byte();
    return low < 0x80 ? low : (low & 0x7f) | (byte() << 7);
  };

  const signatures = byte();
  take(signatures * SIGNATURE_BYTES);
  const message = bytes.subarray(at);
  if (message[0] === 0x80) at++;
  if (signatures === 0 || take(3)[0] !== signatures) return undefined;
  const keys = Array.from({ length: length() }, () => take(KEY_BYTES));
  const blockhash = take(KEY_BYTES);
  const instructions = Array.from({ length: length() }, () => ({
    programAt: byte(),
    accounts: take(length()),
    data: take(length()),
  }));
  return at <= bytes.length ? { bytes, signatures, message, keys, blockhash, instructions } : undefined;
}

function base58(bytes: Uint8Array): string {
  let text = "";
  for (let rest = BigInt(`0x${bytesToHex(bytes)}`); rest > 0n; rest /= 58n) text = BASE58[Number(rest % 58n)] + text;
  const zeros = bytes.findIndex((byte) => byte !== 0);
  return "1".repeat(zeros < 0 ? bytes.length : zeros) + text;
}
