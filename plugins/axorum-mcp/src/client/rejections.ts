/** The answers to a POST that the contract defines as "nothing was written". The template lists the same codes. */
const CODES_BY_STATUS: Readonly<Record<number, readonly string[]>> = {
  400: ["invalid_transaction_id", "invalid_account_id", "invalid_usage_id"],
  401: ["unknown_agent", "unauthorized"],
  403: ["attestation", "forbidden"],
  409: ["stale_policy", "policy_pin_mismatch", "no_active_policy", "transaction_reused"],
  421: ["not_primary"],
  422: [
    "invalid_agent_uri",
    "capability_mapping",
    "multi_currency_mandate_charge",
    "substrate_rejected",
    "gateway_error",
  ],
  507: ["substrate_rejected"],
};

/** A gateway can put any other error in place of the ledger's 200. */
export function provesRejection(status: unknown, code: unknown): boolean {
  return typeof status === "number" && CODES_BY_STATUS[status]?.includes(code as string) === true;
}
