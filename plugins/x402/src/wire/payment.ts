import { digest } from "./digest.js";
import { authorizationIn, identityOf } from "./identity.js";
import { kindOf, type PaymentKind } from "./mechanism.js";
import { safeAmount, safeToken } from "./redact.js";
import { type SolanaFacts, solanaFactsOf } from "./solana.js";
import { type Loose, loose } from "./values.js";

export { isDeferred, type PaymentKind } from "./mechanism.js";

/** What is recorded of a signed payment: enough to find it on the chain, and too little to spend it. */
export type Payment = Partial<SolanaFacts> & {
  /** Absent for a payload that names no one payment. */
  id?: string;
  kind: PaymentKind;
  nonce?: string;
  valid_before?: string;
  /** From the `payment-identifier` extension. */
  identifier?: string;
};

/** The same on every side. Undefined for a payload that is no payment, or that can pay more than once. */
export function paymentIdOf(signed: Loose): string | undefined {
  const identity = identityOf(signed);
  return !identity || identity.isReusable ? undefined : digest(identity.text);
}

export function paymentOf(id: string | undefined, signed: Loose, option: Loose): Payment {
  const payload = loose(signed.payload);
  const { from, delegator, nonce, validBefore, valid_before, deadline } = authorizationIn(payload);
  const { id: identifier } = loose(loose(loose(signed.extensions)["payment-identifier"]).info);
  const payer = from ?? delegator ?? payload.delegator ?? loose(payload.channelConfig ?? payload.paymentInfo).payer;
  const kind = kindOf(payload, option);
  return {
    id,
    kind,
    payer: safeToken(payer),
    nonce: safeToken(nonce),
    valid_before: safeAmount(payload.permit2Authorization ? deadline : (validBefore ?? valid_before)),
    identifier: typeof identifier === "string" && /^[\w-]{1,128}$/.test(identifier) ? identifier : undefined,
    ...(kind === "transaction" && solanaFactsOf(payload.transaction)),
  };
}
