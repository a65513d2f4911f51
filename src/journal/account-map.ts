import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeProblem, mapOf, matching, objectOf, type Shape, satisfying } from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import { formatProblem, readYamlFile } from "@haia-trace/kit/yaml";

const DEFAULT_ACCOUNTS = {
  expenses: "Expenses:Payments",
  income: "Income:Payments",
  suspense: "Assets:Suspense",
  unconfirmed: "Liabilities:Unconfirmed",
  payable: "Liabilities:Payable",
  receivable: "Assets:Receivable",
  escrow: "Assets:Escrow",
  unearned: "Liabilities:Unearned",
  others: "Equity:Others",
  opening: "Equity:Opening-Balances",
} as const;

export type AccountRole = keyof typeof DEFAULT_ACCOUNTS;
type Table = Record<string, string>;

/** The accounts of one direction. `payees` is for money out, and `payers` for money in. */
export interface AccountRules {
  payees?: Table;
  payers?: Table;
  hosts?: Table;
  tags?: Table;
}

export interface AccountMap {
  out?: AccountRules;
  in?: AccountRules;
  wallets?: Table;
  accounts: Record<AccountRole, string>;
}

/** What a format takes as an account's name. */
export interface AccountSyntax {
  pattern: RegExp;
  description: string;
}

/** Reads the named map, or the trace folder's own if it has one. */
export function readAccountMap(named: string | undefined, dir: string, syntax: AccountSyntax): AccountMap {
  const path = named ?? join(dir, "accounts.yaml");
  if (named === undefined && !existsSync(path)) return { accounts: DEFAULT_ACCOUNTS };
  const document = readYamlFile(path);
  const value = document.value ?? {};
  const problems = [
    ...document.problems,
    ...mapShape(syntax)(value, []).map((problem) => document.locate(problem, describeProblem(problem))),
  ];
  if (problems.length > 0) {
    const suggestion = document.text.includes("\u00a0")
      ? "The file has a no-break space, which YAML does not take for a space."
      : undefined;
    throw new CommandError(problems.map(formatProblem).join("\n"), { suggestion });
  }
  const map = value as Partial<AccountMap>;
  return { ...map, accounts: { ...DEFAULT_ACCOUNTS, ...map.accounts } };
}

function mapShape({ pattern, description }: AccountSyntax): Shape {
  // A chart of accounts is often numbered, and YAML reads 6100 as a number.
  const account = satisfying(
    (value) => ["string", "number"].includes(typeof value) && pattern.test(String(value)),
    description,
  );
  const parties = mapOf(matching(/^\S(?:.*\S)?$/, "a party's address or name"), account);
  const rules = {
    hosts: mapOf(matching(/^[^\s/*]+$/, "a host such as gpu.example.com"), account),
    tags: mapOf(matching(/^[^=]+=/, "NAME=VALUE"), account),
  };
  return objectOf(
    {},
    {
      out: objectOf({}, { payees: parties, ...rules }),
      in: objectOf({}, { payers: parties, ...rules }),
      wallets: parties,
      accounts: objectOf({}, Object.fromEntries(Object.keys(DEFAULT_ACCOUNTS).map((role) => [role, account]))),
    },
  );
}
