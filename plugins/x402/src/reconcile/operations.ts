import type { AssembledReceipt, Book, ReceiptSummary } from "@haia-trace/book";
import { groupsOf } from "../chain/group.js";
import type { SignedPayment, TakenTransfers, Transfer } from "../chain/reader.js";

export const X402_TEMPLATES: string[] = ["x402-buyer", "x402-seller", "x402-facilitator"];
export const AUDIT_TEMPLATES: string[] = ["chain-transfer-out", "chain-transfer-in"];

/** Some operations of the book. An id such as `op-1` names one in each run that has it. */
export interface Selection {
  operations: string[];
  run?: string;
  verified?: boolean;
}

/** An operation's receipts, one for each side that recorded it. They all hold the same events. */
export type Sides = [AssembledReceipt, ...AssembledReceipt[]];

export function keyOf({ run, operation }: Pick<ReceiptSummary, "run" | "operation">): string {
  return `${run}\n${operation}`;
}

export function loadOperations(book: Book, { operations, run, verified }: Selection): Promise<Sides[]> {
  return book.read(async (view) => {
    const sides: AssembledReceipt[] = [];
    for await (const side of view.receipts({
      operation: operations,
      ownOnly: true,
      verified,
      template: X402_TEMPLATES,
    })) {
      if (run === undefined || side.summary.runs.includes(run)) sides.push(side);
    }
    return groupsOf(sides, ({ summary }) => keyOf(summary));
  });
}

/** The transfers that the book, or an answer not yet in it, has given to a payment. */
export function takenTransfers(book: Book, sidesOf: (payment: SignedPayment) => Sides): TakenTransfers {
  const owners = new Map<string, string>();
  const templatesOf = (payment: SignedPayment): string[] => sidesOf(payment).map(({ summary }) => summary.template);
  const slotsOf = (payment: SignedPayment, { transaction, index }: Transfer): string[] =>
    templatesOf(payment).map((template) => `${template} ${transaction} ${index}`);

  return {
    add(payment, transfer) {
      for (const slot of slotsOf(payment, transfer)) owners.set(slot, payment.key);
    },
    async has(payment, transfer) {
      if (slotsOf(payment, transfer).some((slot) => (owners.get(slot) ?? payment.key) !== payment.key)) return true;
      const filter = { reference: transfer.transaction, template: templatesOf(payment), verified: true };
      return book.read(async (view) => {
        for await (const { receipt } of view.receipts(filter)) {
          const { payload } = receipt.events.find(({ event_type }) => event_type === "chain.transfer.confirmed") ?? {};
          if (payload?.transaction === transfer.transaction && payload.log_index === transfer.index) return true;
        }
        return false;
      });
    },
  };
}
