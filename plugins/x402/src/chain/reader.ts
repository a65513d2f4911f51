/** One chain, behind one endpoint. A reader is made for one job, and may remember what it has read during it. */
export interface ChainReader {
  /** The CAIP-2 id. */
  readonly network: string;
  isAddress(text: string): boolean;
  /** One answer for each payment, given as they are learned. The payments are in order of time. */
  inquire(payments: SignedPayment[], taken: TakenTransfers): AsyncIterable<Answer[]>;
  /** Passes on each final transfer of an asset to or from a wallet. One transaction's transfers come together. */
  readStatement(query: StatementQuery, take: (transfers: WalletTransfer[]) => Promise<void>): Promise<Statement>;
}

/** What the book says of one signed payment. Hex is in lower case, and times are epoch seconds. */
export interface SignedPayment {
  /** Tells it from the others that are asked about with it. */
  key: string;
  network: string;
  scheme?: string;
  kind?: string;
  flow?: string;
  asset: string;
  payer?: string;
  payee: string;
  /** The price, or outside `exact` the most that may be taken. */
  amount: bigint;
  /** When it was first seen with its signature. */
  signedAt: number;
  id?: string;
  nonce?: string;
  /** The latest deadline, since a nonce can be signed more than once. */
  validBefore?: string;
  messageHash?: string;
  sourceAccount?: string;
  blockhash?: string;
  memo?: string;
  hasDurableNonce?: boolean;
  /** Another party's word. */
  reported?: { transaction: string; isSuccess: boolean; at: number; amount?: string; payer?: string };
  /** What earlier reconciles learned. */
  seen?: { transaction: string; block: number };
  heightAfterSigning?: number;
}

export interface Transfer {
  transaction: string;
  block: number;
  /** Its place among the block's logs, or on Solana among the transaction's transfers. */
  index: number;
  payer?: string;
  payee?: string;
  amount: bigint;
}

/** Transfers that already belong to a payment. Each side may count a transfer once. */
export interface TakenTransfers {
  add(payment: SignedPayment, transfer: Transfer): void;
  has(payment: SignedPayment, transfer: Transfer): Promise<boolean>;
}

export interface Evidence {
  event_type: string;
  payload: Record<string, unknown>;
}

/** What a chain says of one payment. The templates decide what that means for the money. */
export interface Answer {
  payment: SignedPayment;
  reason: string;
  evidence?: Evidence;
  /** Why the chain could not be asked: its endpoint failed, or there is no way to ask about such a payment. */
  unchecked?: "fault" | "unsupported";
}

/** The moment just after a block. */
export interface Boundary {
  /** Absent if only the time is known. */
  block?: number;
  time: number;
  /** Absent if the node cannot give it. */
  balance?: bigint;
}

export interface StatementQuery {
  wallet: string;
  asset: string;
  /** Transfers after this block, or with no block at or after this time. */
  start: Boundary;
  /** Token accounts that the wallet is known to have had. */
  accounts: string[];
}

export interface Statement {
  opening: Boundary;
  closing: Boundary & { block: number };
  accounts: string[];
}

export interface WalletTransfer extends Transfer {
  /** What costs further calls, and is needed only of a transfer with no receipt. */
  describe(): Promise<{ time: number; paymentId?: string }>;
}

/** How far the recording machine's clock may be from the chain's, as a rule and at worst. */
export const CLOCK_SLACK_SECONDS = 600;
export const WIDEST_SLACK_SECONDS = 86_400;
