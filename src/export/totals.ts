import type { Total } from "@haia-trace/book";

/** A total in which no amount is known is not zero. */
export function knownAmount({ amount, count, without_amount }: Total): string | undefined {
  return without_amount === count ? undefined : amount;
}
