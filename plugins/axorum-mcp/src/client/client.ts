import { assertArguments } from "../intent/check.js";
import type { Intent } from "../intent/contract.js";
import { ACCOUNT_ARGUMENT, TRANSACTION_ARGUMENT, USAGE_ARGUMENT } from "../intent/schema.js";
import { isBalanceOf, isObligations, isPolicy, isRecordOf, isUsageOf } from "./answers.js";
import { wasUnheardAt } from "./attempt-log.js";
import { type LedgerConfig, settingsOf } from "./config.js";
import { IntentRecords, type RecordOptions } from "./records.js";
import { type Request, requestsWithin } from "./request.js";
import type { Balance, Obligations, RecentIntent, Submission, TransactionRecord, Usage } from "./results.js";
import type { Pin } from "./send.js";
import { type SubmitOptions, submit } from "./submit.js";

export interface LedgerClientOptions extends LedgerConfig, RecordOptions {
  /** For a whole call, which may take several requests. */
  deadlineMs?: number;
}

/** A read that fails throws a LedgerError. */
export interface LedgerClient {
  readonly agentUri: string;
  readonly sandbox: boolean;
  /** Throws only for an invalid intent. `onStart` is given the id before anything is sent. */
  submitIntent(intent: Intent, onStart?: (transaction: string) => void, options?: SubmitOptions): Promise<Submission>;
  activePolicy(): Promise<string | null>;
  /** Also settles the receipt of an intent whose answer was lost. */
  transaction(transaction: string): Promise<TransactionRecord>;
  obligations(): Promise<Obligations>;
  balance(account: string): Promise<Balance>;
  usage(usage: string): Promise<Usage>;
  /** What this client sent or looked up, and what `history` gives. The ledger is not asked. */
  recentIntents(limit?: number): RecentIntent[];
}

export function createLedgerClient(options: LedgerClientOptions): LedgerClient {
  const settings = settingsOf(options);
  const records = new IntentRecords(settings, options);
  const awaited = new Set<string>();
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
    submitIntent: (intent, onStart, more) =>
      submit(intent, { ...more, settings, records, awaited, pin, request: newCall(), onStart }),
    activePolicy: () => pin.refresh(newCall()),
    obligations: () => newCall()((sdk) => sdk.obligations(), isObligations),
    async transaction(transaction): Promise<TransactionRecord> {
      assertArguments(TRANSACTION_ARGUMENT, { transaction });
      const record = await newCall()<TransactionRecord>((sdk) => sdk.transaction(transaction), isRecordOf(transaction));
      await recordReadBack(records, transaction, record);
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
      records.catchUp();
      return records.log.recent(limit);
    },
  };
}

/** Only a lost answer is settled: the record of any other id could be of an intent with other content. */
async function recordReadBack(records: IntentRecords, transaction: string, record: TransactionRecord): Promise<void> {
  await records.load(transaction);
  const history = records.log.get(transaction);
  if (!history || !wasUnheardAt(history, Date.now())) return;
  const { posted, verdict } = record;
  const fields = { posted, ...(typeof verdict === "string" && { verdict }) };
  await records.store(records.stamp("found", transaction, history.terms, fields));
}
