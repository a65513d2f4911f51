import {
  bookFlags,
  ExitCode,
  jsonFlag,
  onStopSignal,
  print,
  printJson,
  TraceCommand,
  warn,
  writeStderr,
} from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import type { LedgerClient } from "../../client/client.js";
import type { Submission } from "../../client/results.js";
import { readEnvironment } from "../../local/environment.js";
import { readIntent } from "../../local/intent-source.js";
import { withSession } from "../../local/session.js";
import {
  dryRunLines,
  exitCodeOf,
  type Invocation,
  retryCommand,
  retryLines,
  submissionLines,
} from "../../local/submit-report.js";
import { toPlain } from "../../redact.js";
import { describeSubmission } from "../../wording/submission.js";

const helpGroup = "TWO-LEG INTENT";

export default class IntentSubmit extends TraceCommand {
  static override summary = "Submit one intent to the Axorum ledger, and record what became of it.";
  static override description =
    `The ledger and the agent come from AXORUM_BASE_URL, AXORUM_AGENT_URI and AXORUM_ATTESTATION_FILE.

Running the same command again after a lost answer reuses the first id, and cannot post twice.

Exits 0 if the intent is permitted and posted, 3 if it is refused, 4 if the outcome is unknown, 5 if it is forbidden and posted anyway, and 1 if the ledger could not judge it.`;
  static override args = {
    file: Args.string({ description: "The intent, in JSON or YAML. With - or no file, stdin.", ignoreStdin: true }),
  };
  static override flags = {
    action: Flags.string({ summary: "The action as the policy names it.", helpValue: "NAME", helpGroup }),
    debit: Flags.string({ summary: "The account that the money goes to.", helpValue: "ACCOUNT", helpGroup }),
    credit: Flags.string({ summary: "The account that the money leaves.", helpValue: "ACCOUNT", helpGroup }),
    minor: Flags.string({ summary: "The amount in minor units: 50000 is 500.00 USD.", helpValue: "N", helpGroup }),
    currency: Flags.string({ summary: "Such as USD.", helpValue: "CODE", helpGroup }),
    justification: Flags.string({ summary: "Why. Only its hash is recorded.", helpValue: "TEXT", helpGroup }),
    transaction: Flags.string({ summary: "Use this id, to retry an earlier attempt.", helpValue: "ID" }),
    new: Flags.boolean({ summary: "Make a second payment, though an earlier intent was just like this one." }),
    "dry-run": Flags.boolean({ summary: "Check the intent's form and show it. The ledger is not asked." }),
    json: jsonFlag,
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> intent submit invoice.yaml && ./pay.sh",
    "<%= config.bin %> intent submit --dry-run < invoice.json",
    '<%= config.bin %> intent submit --action post --debit "$SUPPLIES" --credit "$CASH" --minor 50000 --currency USD --justification "Invoice 4471"',
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(IntentSubmit);
    const source = await readIntent(args.file, flags);
    if (flags["dry-run"]) {
      const { intent } = source;
      return flags.json ? printJson({ dry_run: true, intent: toPlain(intent) }) : print(...dryRunLines(intent));
    }
    const invocation = { argv: this.argv, file: args.file, source };
    await withSession(this.config, flags, async (session) => {
      const submission = await submitUnlessStopped(session.client(readEnvironment()), invocation);
      process.exitCode = exitCodeOf(submission);
      const { outcome, transaction } = submission;
      const retry = outcome === "unknown" ? retryCommand(invocation, transaction) : undefined;
      const printing = flags.json
        ? printJson({ ...submission, summary: describeSubmission(submission), retry })
        : print(...submissionLines(submission, session.runPath), ...(retry ? retryLines(invocation, transaction) : []));
      // The exit status must go on saying what became of the money.
      await printing.catch(() => warn(`the answer could not be printed: ${transaction} is ${outcome}`));
    });
  }
}

async function submitUnlessStopped(client: LedgerClient, invocation: Invocation): Promise<Submission> {
  const listener = new AbortController();
  let stopListening = (): void => {};
  const onStart = (transaction: string): void => {
    stopListening = onStopSignal(() => {
      listener.abort();
      const retry = retryLines(invocation, transaction);
      writeStderr(["Outcome unknown: stopped before the ledger answered.", ...retry].join("\n"));
      process.exit(ExitCode.outcomeUnknown);
    });
  };
  // Of two commands started together, one may finish before the other has loaded.
  const options = { signal: listener.signal, askedAt: performance.timeOrigin };
  const submission = await client.submitIntent(invocation.source.intent, onStart, options);
  stopListening();
  return submission;
}
