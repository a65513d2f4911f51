import { LedgerError } from "../errors.js";

/** An error answer, in the form of the agent plane's. */
export function rejection(status: number, code: string, message: string, extras = {}): LedgerError {
  return new LedgerError(code, message, { status, extras });
}

export function unlawful(message: string): LedgerError {
  return rejection(422, "substrate_rejected", `${message} Nothing was posted.`, { kind: "validation" });
}
