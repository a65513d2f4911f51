import { createRecorder, type Permit, type PermitDenial, type PermitRequest, type TraceEvent } from "@haia-trace/core";
import type { LedgerClient } from "./client/client.js";
import { EVENT_TYPES } from "./client/event-types.js";
import { isJudged, PERMITTING_VERDICTS, type Submission } from "./client/results.js";
import { LedgerError } from "./errors.js";
import { derivedTransactionId } from "./ids.js";
import { checkIntent } from "./intent/check.js";
import type { Binding, Intent } from "./intent/contract.js";
import { sha256 } from "./intent/terms.js";
import { describeSubmission } from "./wording/submission.js";

export interface AxorumPermitOptions {
  /** As the policy names it. */
  action: string;
  /** The account that stands for the wallet. */
  credit: string;
  debit: string;
  /** The accounts' currency. By default, USDC. */
  currency?: string;
  /** How many decimals its minor unit has on the ledger. Needed for any currency but USDC. */
  decimals?: number;
  /** The symbols of the assets that are worth one of that currency. By default, only its own. */
  assets?: string[];
  /** Whether the permits are for test money or for real money. By default, test money only on the sandbox. */
  test?: boolean;
  /** The action's arguments, which must depend on the payment alone. By default: its payee, network and host. */
  bindings?: (payment: PermitRequest) => Record<string, Binding>;
}

type PermitSettings = Required<AxorumPermitOptions>;

const USDC_DECIMALS = 6;

/** Has the ledger judge and post each payment before it is signed. Throws at once for options that cannot work. */
export function axorumPermit(ledger: LedgerClient, options: AxorumPermitOptions): Permit {
  const settings = settingsOf(options, ledger);
  return {
    async request(payment, record) {
      const mismatch = mismatchOf(payment, settings);
      if (mismatch) return { granted: false, reason: mismatch, isKeySpent: false };

      const id = derivedTransactionId(await sha256(JSON.stringify(["permit", ledger.agentUri, payment.attempt])));
      const events: TraceEvent[] = [];
      const permit = {
        isFirstAsk: payment.isFirstAsk === true,
        async record(event: TraceEvent): Promise<void> {
          events.push(event);
          await record([event]);
        },
      };
      let submission: Submission;
      try {
        submission = await ledger.submitIntent(intentFor(payment, id, settings), undefined, { permit });
      } catch (error) {
        if (!(error instanceof LedgerError)) throw error;
        return { granted: false, reason: `The terms make no valid intent: ${error.message}`, isKeySpent: false };
      }
      return (
        denialOf(submission) ?? {
          granted: true,
          id,
          amount: payment.amount,
          tags: { agent: ledger.agentUri },
          usedFor: (paymentId) => [usedEvent(events.at(-1) as TraceEvent, paymentId)],
        }
      );
    },
  };
}

function settingsOf(options: AxorumPermitOptions, { sandbox }: LedgerClient): PermitSettings {
  const { currency = "USDC", assets = [currency], test = sandbox, bindings = defaultBindings } = options;
  const decimals = options.decimals ?? (currency === "USDC" ? USDC_DECIMALS : Number.NaN);
  if (!Number.isInteger(decimals) || decimals < 0 || decimals > 38) {
    throw new LedgerError("config", `axorumPermit needs the decimals of ${currency} on the ledger, from 0 to 38`);
  }
  if (sandbox && !test) throw new LedgerError("config", "the sandbox cannot permit payments of real money");
  const settings = { ...options, currency, decimals, assets, test, bindings };
  checkIntent({ action: options.action, justification: "-", entries: entriesOf("1", settings) });
  return settings;
}

function mismatchOf({ attempt, amount, unit }: PermitRequest, { assets, test }: PermitSettings): string | undefined {
  if (!attempt) return "The request has no attempt key.";
  if (!/^[1-9]\d{0,77}$/.test(amount)) return "The amount is not a positive whole number.";
  if (unit.symbol === undefined || unit.decimals === undefined || !assets.includes(unit.symbol)) {
    return `These permits are for ${assets.join(" or ")}, and the payment is in ${unit.symbol ?? "an unlisted asset"}.`;
  }
  if (unit.test === test) return undefined;
  return `These permits are for ${test ? "test" : "real"} money, and the payment is in ${test ? "real" : "test"} money.`;
}

/** The same payment always gives the same bytes, or the ledger would not replay its verdict. */
function intentFor(payment: PermitRequest, transaction: string, settings: PermitSettings): Intent {
  const { amount, unit, payee } = payment;
  // Rounded up, so that the ledger never approves less than is signed for.
  const divisor = 10n ** BigInt(unit.decimals as number);
  const minor = (BigInt(amount) * 10n ** BigInt(settings.decimals) + divisor - 1n) / divisor;
  return {
    action: settings.action,
    bindings: settings.bindings(payment),
    entries: entriesOf(String(minor), settings),
    justification: `Permit to pay ${payee} up to ${amount} of the smallest units of ${unit.asset} on ${unit.network}`,
    transaction,
    // Each purchase has its own permit, however alike they are.
    new: true,
  };
}

function entriesOf(minor: string, { debit, credit, currency }: PermitSettings): Intent["entries"] {
  return [
    { account: debit, side: "Debit", amount: { minor, currency } },
    { account: credit, side: "Credit", amount: { minor, currency } },
  ];
}

/** Only the host, since the rest of a URL can hold a key. */
function defaultBindings({ payee, unit, resource = "" }: PermitRequest): Record<string, Binding> {
  const host = URL.canParse(resource) ? new URL(resource).host : undefined;
  return {
    payee: { Text: payee },
    ...(unit.network && { network: { Text: unit.network } }),
    ...(host && { host: { Text: host } }),
  };
}

function denialOf(submission: Submission): PermitDenial | undefined {
  const denial = { granted: false, id: submission.transaction, reason: describeSubmission(submission) } as const;
  if (!isJudged(submission)) return { ...denial, isKeySpent: submission.code === "transaction_reused" };
  if (!submission.posted) return { ...denial, isKeySpent: true };
  // Under a new key, each blind retry would post the forbidden entries again.
  if (!PERMITTING_VERDICTS.includes(submission.verdict)) return { ...denial, isKeySpent: false };
  if (submission.recorded) return undefined;
  return { ...denial, reason: "The permit posted, but that could not be recorded.", isKeySpent: false };
}

function usedEvent(verdict: TraceEvent, payment_id: string): TraceEvent {
  const { transaction, network, ledger, agent, intent } = verdict.payload;
  return createRecorder({ adapter: verdict.adapter }).event({
    event_type: EVENT_TYPES.used,
    context_id: verdict.context_id,
    role: verdict.role,
    // It must sort after the verdict, or it would not resolve `permit_unused`.
    occurred_at: new Date(Math.max(Date.now(), Date.parse(verdict.occurred_at) + 1)).toISOString(),
    payload: { transaction, network, ledger, agent, intent, payment_id },
  });
}
