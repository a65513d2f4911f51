import { type IntentEnvelope, MAX_PINS } from "@axorum/client";
import { LedgerError } from "../errors.js";
import { isId } from "../ids.js";
import { isJudgementOf } from "./answers.js";
import { provesRejection } from "./rejections.js";
import type { Request } from "./request.js";
import type { FailedSubmission, Judgement } from "./results.js";

export type Draft = Omit<IntentEnvelope, "attestation" | "policy">;
export type Failure = { outcome: FailedSubmission["outcome"]; error: LedgerError };
/** How one attempt ended, whatever came before it under the same id. */
export type Ending = { judgement: Judgement } | Failure;

/** The policy last seen in force. Pinning to it spares a request, and the ledger says when it is stale. */
export interface Pin {
  policy: string | null;
  refresh(request: Request): Promise<string | null>;
}

const RAISED_BEFORE_SENDING = ["config", "deadline", "unreachable"];

/** Not the SDK's `submitPinned`, which drops `fulfills` and `rail` and does not say whether a request left. */
export async function sendPinned(draft: Draft, pin: Pin, request: Request): Promise<Ending> {
  let policy: string | null;
  try {
    policy = pin.policy ?? (await pin.refresh(request));
  } catch (error) {
    return { outcome: "not_sent", error: error as LedgerError };
  }
  if (policy === null) {
    return { outcome: "not_sent", error: new LedgerError("no_active_policy", "no policy is in force on the ledger") };
  }
  for (let pins = 1; ; pins++) {
    const ending = await post({ ...draft, policy }, request);
    const active = policyNowInForce(ending);
    if (active) pin.policy = active;
    if (!active || pins === MAX_PINS) return ending;
    policy = active;
  }
}

async function post(envelope: Omit<IntentEnvelope, "attestation">, request: Request): Promise<Ending> {
  try {
    const judgement = await request<Judgement>(
      (sdk, attestation) => sdk.submitIntent({ ...envelope, attestation }),
      isJudgementOf(envelope.transaction),
    );
    return { judgement };
  } catch (error) {
    return { outcome: outcomeOf(error as LedgerError), error: error as LedgerError };
  }
}

function outcomeOf({ code, status }: LedgerError): Failure["outcome"] {
  if (status === undefined) return RAISED_BEFORE_SENDING.includes(code) ? "not_sent" : "unknown";
  return provesRejection(status, code) ? "rejected" : "unknown";
}

function policyNowInForce(ending: Ending): string | undefined {
  if ("judgement" in ending || ending.outcome !== "rejected") return undefined;
  const { code, extras } = ending.error;
  const isStale = code === "stale_policy" || code === "policy_pin_mismatch";
  return isStale && isId("pol", extras.active) ? extras.active : undefined;
}
