import { createReadStream, statSync } from "node:fs";
import { describeProblem, isRecord } from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import { checkIntent, InvalidArgumentsError } from "../intent/check.js";
import type { Intent } from "../intent/contract.js";
import { mapLeaves, withoutTokens } from "../redact.js";

const LEG_FLAGS = ["action", "debit", "credit", "minor", "currency", "justification"] as const;
export type IntentFlags = Partial<Record<(typeof LEG_FLAGS)[number] | "transaction", string>> & { new?: boolean };

export interface IntentSource {
  intent: Intent;
  /** It came through a pipe, so a retry cannot read it again. */
  isPiped: boolean;
}

const NOTHING_SENT = "Nothing was sent.";

export async function readIntent(file: string | undefined, flags: IntentFlags): Promise<IntentSource> {
  const source = await readSource(file, flags);
  return flags.new ? { ...source, intent: { ...source.intent, new: true } } : source;
}

async function readSource(file: string | undefined, flags: IntentFlags): Promise<IntentSource> {
  const given = LEG_FLAGS.find((flag) => flags[flag] !== undefined);
  if (given && file !== undefined) {
    throw new CommandError(`--${given} cannot be used with a file`, { suggestion: "Give one or the other." });
  }
  if (given) return { intent: intentFromFlags(flags), isPiped: false };
  if (file === undefined && process.stdin.isTTY) {
    throw new CommandError("there is no intent to submit", {
      suggestion: "Name a JSON or YAML file, pipe one in, or give the flags that --help shows.",
    });
  }
  const path = file === "-" ? undefined : file;
  const intent = withId(await intentFromFile(path), flags.transaction);
  return { intent, isPiped: path === undefined || path.startsWith("/dev/") || !statSync(path).isFile() };
}

function intentFromFlags(flags: IntentFlags): Intent {
  const missing = LEG_FLAGS.filter((flag) => flags[flag] === undefined).map((flag) => `--${flag}`);
  if (missing.length > 0) throw new CommandError(`the intent also needs ${missing.join(", ")}`);
  const { action, debit, credit, minor, currency, justification, transaction } = flags;
  const entries = [
    { account: debit, side: "Debit", amount: { minor, currency } },
    { account: credit, side: "Credit", amount: { minor, currency } },
  ];
  return checked({ action, entries, justification, transaction }, ({ problems }) =>
    problems.map(({ path, message }) => {
      const flag = path.at(-1) === "account" ? ["debit", "credit"][Number(path[1])] : path.at(-1);
      return `--${flag} ${message.replace(", as text,", ",")}`;
    }),
  );
}

async function intentFromFile(path: string | undefined): Promise<Intent> {
  const { formatProblem, MAX_DOCUMENT_BYTES, parseYaml } = await import("@haia-trace/kit/yaml");
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === undefined ? process.stdin : createReadStream(path)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) break;
  }
  const document = parseYaml(Buffer.concat(chunks), path ?? "stdin");
  if (document.problems.length > 0) throw invalid(document.problems.slice(0, 3).map(formatProblem));
  if (!isRecord(document.value)) {
    throw invalid([`${path ?? "stdin"} must hold one intent: a mapping with action, entries and justification`]);
  }
  // The parser gives a number only where its text is exactly what was typed, so this restores that text.
  const value = mapLeaves(document.value, (leaf) => (typeof leaf === "number" ? String(leaf) : leaf));
  return checked(value, ({ problems }) =>
    problems.map((problem) => formatProblem(document.locate(problem, describeProblem(problem)))),
  );
}

function withId(intent: Intent, transaction: string | undefined): Intent {
  if (transaction === undefined) return intent;
  if (intent.transaction !== undefined && intent.transaction !== transaction) {
    throw invalid([`--transaction differs from the id in the intent, ${intent.transaction}; give only one`]);
  }
  return checked({ ...intent, transaction }, ({ problems }) =>
    problems.map(({ message }) => `--transaction ${message}`),
  );
}

function checked(value: unknown, explain: (error: InvalidArgumentsError) => string[]): Intent {
  try {
    return checkIntent(value);
  } catch (error) {
    throw error instanceof InvalidArgumentsError ? invalid(explain(error)) : error;
  }
}

function invalid(lines: string[]): CommandError {
  return new CommandError(withoutTokens([...new Set(lines)].join("\n")), { suggestion: NOTHING_SENT });
}
