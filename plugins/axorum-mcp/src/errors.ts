export interface LedgerErrorOptions extends ErrorOptions {
  status?: number | undefined;
  extras?: Record<string, unknown>;
}

/** Bad settings, bad arguments or a failed request. It never holds the attestation. */
export class LedgerError extends Error {
  override readonly name: string = "LedgerError";
  /** Ours, or the ledger's own. The set is open, because a newer ledger may add to it. */
  readonly code: string;
  /** The HTTP status, if the ledger's own error body came with it. */
  readonly status: number | undefined;
  /** The rest of that body, such as `active` and `primary_client_addr`. */
  readonly extras: Record<string, unknown>;

  constructor(code: string, message: string, options: LedgerErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.status = options.status;
    this.extras = options.extras ?? {};
  }
}
