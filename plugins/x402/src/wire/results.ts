import { isDeferred, type PaymentKind } from "./payment.js";
import { safeMessage, safeToken } from "./redact.js";
import { type Loose, loose } from "./values.js";

export function verifyFields(result: Loose): Loose {
  return {
    is_valid: result.isValid === true,
    payer: safeToken(result.payer),
    invalid_reason: safeMessage(result.invalidReason),
  };
}

/** Only `true` is a success: the SDK would also take the text "false" for one. */
export function isSuccess(settlement: Loose | undefined): boolean {
  return settlement?.success === true;
}

export function settleFields(settlement: Loose, kind: PaymentKind): Loose {
  return {
    success: isSuccess(settlement),
    transaction: safeToken(settlement.transaction) ?? "",
    network: safeToken(settlement.network),
    payer: safeToken(settlement.payer),
    // With a voucher, `amount` is what was deposited into the channel.
    amount: safeToken(kind === "voucher" ? loose(settlement.extra).chargedAmount : settlement.amount),
    error_reason: safeMessage(settlement.errorReason),
    deferred: isDeferred(kind) || undefined,
  };
}

export function isErrorStatus(status: number | undefined): boolean {
  return status !== undefined && status >= 400;
}
