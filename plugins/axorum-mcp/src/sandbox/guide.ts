import type { Holding, Rule, World } from "./world.js";

const EFFECT_WORDS: Record<Rule["effect"], string> = {
  permit: "permitted",
  forbid: "refused",
  record: "forbidden, but it posts and the breach is recorded",
  oblige: "posts, and opens an obligation to",
};

/** What a person or a model needs to know to use a world. */
export function guideTo({ accounts, usages, rules }: World, party: string): string {
  const holding = ({ id, name, currency, owner }: Holding): string =>
    `  ${id}  ${name}, ${currency}${owner === party ? "" : ` (${owner ? `${owner}'s` : "no owner"}: not readable)`}`;
  return [
    `This is a sandbox, not an Axorum ledger: no real money moves. You act for ${party}.`,
    "Accounts (to pay, credit the one that the money leaves):",
    ...accounts.map(holding),
    ...(usages.length > 0 ? ["Usage balances:", ...usages.map(holding)] : []),
    "Actions (anything else is refused):",
    ...rules.map(describeRule),
  ].join("\n");
}

function describeRule({ action, effect, currency, up_to, duty }: Rule): string {
  const bound = up_to === undefined ? " in" : ` up to ${up_to} minor units of`;
  return `  ${action}${currency ? `${bound} ${currency}` : ""}: ${EFFECT_WORDS[effect]}${duty ? ` ${duty}` : ""}`;
}
