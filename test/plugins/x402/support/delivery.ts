import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assembleReceipt, type Receipt } from "haia-trace";
import { parse } from "yaml";
import { ROOT } from "../../../support/folders.js";
import { faultsOf, verdictOf } from "./receipts.js";

/** Each template with only the exceptions that raise `paid_not_delivered`. */
const deliveryTemplates = Object.fromEntries(
  ["x402-buyer", "x402-seller"].map((name) => {
    const template = parse(readFileSync(join(ROOT, `plugins/x402/templates/${name}.yaml`), "utf8"));
    return [
      name,
      { ...template, exceptions: template.exceptions.filter(({ finding }) => finding === "paid_not_delivered") },
    ];
  }),
);

export function deliveryOf({ events, operation, stages }: Receipt) {
  if (faultsOf(assembleReceipt(events, deliveryTemplates[operation.template])).length > 0) return "failed";
  return stages.find(({ id }) => id === "delivery")?.state === "confirmed" ? "delivered" : "unseen";
}

/** Such as "full paid, delivered". */
export const outcomeOf = (receipt: Receipt) => `${verdictOf(receipt)}, ${deliveryOf(receipt)}`;
