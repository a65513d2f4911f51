import { spawnSync } from "node:child_process";
import { expect } from "chai";

/** `it`, for a test that needs an accounting program. Without the program it is skipped by name, or fails in CI. */
export function itWith(program: string, title: string, test: () => Promise<void>) {
  const isMissing = spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0 && process.env.CI !== "true";
  if (isMissing) it.skip(`${title} (${program} is not installed)`, test);
  else it(title, test);
}

export function runProgram(program: string, ...args: string[]) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C.UTF-8", BEANCOUNT_DISABLE_LOAD_CACHE: "1" },
  });
  if (error) throw error;
  return { status, output: stdout + stderr };
}

function outputOf(program: string, ...args: string[]) {
  const { status, output } = runProgram(program, ...args);
  expect(status, output).to.equal(0);
  return output;
}

const withoutZeros = (amount: string) => amount.replace(/(\.\d*?)0+ /, "$1 ").replace(". ", " ");

/** Each account's balance by hledger, which also makes its strict checks. */
export function hledgerBalances(file: string) {
  const rows = outputOf("hledger", "-f", file, "--strict", "balance", "--flat", "--no-total", "-O", "csv");
  const cells = rows.trim().split("\n").slice(1);
  const pairs = cells.map((row) => row.slice(1, -1).replaceAll('""', "").split('","'));
  return Object.fromEntries(
    pairs.map(([account, amounts]) => [account, amounts.split(", ").map(withoutZeros).join(", ")]),
  );
}

export function hledgerEntries(file: string) {
  return JSON.parse(outputOf("hledger", "-f", file, "print", "-O", "json"));
}

/** Each account's balance by Beancount, once `bean-check` has passed the file. */
export function beancountBalances(file: string) {
  expect(outputOf("bean-check", file)).to.equal("");
  const query = "SELECT account, str(sum(number)), currency GROUP BY account, currency ORDER BY account, currency";
  const balances = {};
  for (const row of outputOf("bean-query", "-f", "csv", file, query).trim().split("\n").slice(1)) {
    const [account, number, currency] = row.split(",").map((cell) => cell.trim());
    const amount = withoutZeros(`${/-?[\d.]+/.exec(number)[0]} ${currency}`);
    if (Number.parseFloat(amount) !== 0) balances[account] = [balances[account], amount].filter(Boolean).join(", ");
  }
  return balances;
}
