import type { Movement } from "@haia-trace/core";
import {
  addDecimals,
  type Decimal,
  formatDecimal,
  parseDecimal,
  subtractDecimals,
  ZERO,
} from "@haia-trace/core/adapter";

export interface Figures {
  amount: string;
  count: number;
  verified: number;
  without_amount: number;
}

/** An exact running sum of movements. Every total that the book keeps or gives is added up here or by `exact_sum`. */
export class Sum {
  amount: Decimal = ZERO;
  count = 0;
  verified = 0;
  withoutAmount = 0;

  add({ amount, verified }: Pick<Movement, "amount" | "verified">, sign: 1 | -1): void {
    const exact = parseDecimal(amount);
    this.count += sign;
    if (verified) this.verified += sign;
    if (exact) this.amount = (sign > 0 ? addDecimals : subtractDecimals)(this.amount, exact);
    else this.withoutAmount += sign;
  }

  merge({ amount, count, verified, without_amount }: Figures): this {
    this.amount = addDecimals(this.amount, parseDecimal(amount) ?? ZERO);
    this.count += count;
    this.verified += verified;
    this.withoutAmount += without_amount;
    return this;
  }

  toJSON(): Figures {
    return {
      amount: formatDecimal(this.amount),
      count: this.count,
      verified: this.verified,
      without_amount: this.withoutAmount,
    };
  }
}
