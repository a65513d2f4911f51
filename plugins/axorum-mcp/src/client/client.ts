import { assertArguments } from "../intent/check.js";
import type { Intent } from "../intent/contract.js";
import { ACCOUNT_ARGUMENT, TRANSACTION_ARGUMENT, USAGE_ARGUMENT } from "../intent/schema.js";
import { isBalanceOf, isObligations, isPolicy, isRecordOf, isUsageOf } from "./answers.js";
import { type LedgerConfig, settingsOf } from "./config.js";
import { isOpen, type RecentIntent } from "./journal.js";
import { type Request, requestsWithin } from "./request.js";
import type { Balance, Obligations, Submission, TransactionRecord, Usage } from "./results.js";
import type { Pin } from "./send.js";
import { submit } from "./submit.js";
import { Trail, type TrailOptions } from "./trail.js";

export interface LedgerClientOptions extends LedgerConfig, TrailOptions {
  /** For a whole call, which may take several requests. */
  deadlineMs?: number;
}

/** A read that fails throws a LedgerError. */
export interface LedgerClient {
  readonly agentUri: string;
  readonly sandbox: boolean;
  /** Throws only for an invalid intent. `onStart` is given the id before anything is sent. */
  submitIntent(intent: Intent, onStart?: (transaction: string) => void): Promise<Submission>;
  activePolicy(): Promise<string | null>;
  /** Also settles the receipt of an intent whose answer was lost. */
  transaction(transaction: string): Promise<TransactionRecord>;
  obligations(): Promise<Obligations>;
  balance(account: string): Promise<Balance>;
  usage(usage: string): Promise<Usage>;
  /** From the record alone. The ledger is not asked. */
  recentIntents(limit?: number): RecentIntent[];
}

export function createLedgerClient(options: LedgerClientOptions): LedgerClient {
  const settings = settingsOf(options);
  const trail = new Trail(settings, options);
  const newCall = (): Request => requestsWithin(options.deadlineMs ?? Infinity, settings);
  const pin: Pin = {
    policy: null,
    async refresh(request): Promise<string | null> {
      pin.policy = await request<string | null>((sdk) => sdk.activePolicy(), isPolicy);
      return pin.policy;
    },
  };

  return {
    agentUri: settings.agentUri,
    sandbox: settings.isSandbox,
    submitIntent: (intent, onStart) => submit(intent, { settings, trail, pin, request: newCall(), onStart }),
    activePolicy: () => pin.refresh(newCall()),
    obligations: () => newCall()((sdk) => sdk.obligations(), isObligations),
    async transaction(transaction): Promise<TransactionRecord> {
      assertArguments(TRANSACTION_ARGUMENT, { transaction });
      const record = await newCall()<TransactionRecord>((sdk) => sdk.transaction(transaction), isRecordOf(transaction));
      recordFinding(trail, transaction, record);
      return record;
    },
    async balance(account): Promise<Balance> {
      assertArguments(ACCOUNT_ARGUMENT, { account });
      return newCall()((sdk) => sdk.balance(account), isBalanceOf(account));
    },
    async usage(usage): Promise<Usage> {
      assertArguments(USAGE_ARGUMENT, { usage });
      return newCall()((sdk) => sdk.usage(usage), isUsageOf(usage));
    },
    recentIntents(limit = 20): RecentIntent[] {
      trail.catchUp();
      return trail.journal.recent(limit);
    },
  };
}

/** Only an open attempt is settled: the record of any other id could be of an intent with other content. */
function recordFinding(trail: Trail, transaction: string, { posted, verdict }: TransactionRecord): void {
  if (trail.journal.get(transaction)?.judged) return;
  trail.catchUp();
  const history = trail.journal.get(transaction);
  if (!history || !isOpen(history)) return;
  trail.record("found", transaction, history.terms, { posted, ...(typeof verdict === "string" && { verdict }) });
}
