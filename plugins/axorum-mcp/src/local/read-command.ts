import { CommandError, dirFlag, jsonFlag, print, printJson, safeLines } from "@haia-trace/kit";
import type { LedgerClient } from "../client/client.js";
import { LedgerError } from "../errors.js";
import { describeUnreadable, type Reading } from "../wording/reads.js";
import { withSandboxNotice } from "../wording/submission.js";
import { readEnvironment } from "./environment.js";
import { withClient } from "./session.js";

export const readFlags: { json: typeof jsonFlag; dir: typeof dirFlag } = { json: jsonFlag, dir: dirFlag };

/** The body of each command that reads. `details` gives lines to print after the summary. */
export function printReading<Answer extends Reading>(
  flags: { json: boolean; dir: string },
  read: (client: LedgerClient) => Answer | Promise<Answer>,
  details: (answer: Answer) => string[] = () => [],
): Promise<void> {
  return withClient(readEnvironment(), flags.dir, async (client) => {
    const { sandbox } = client;
    try {
      const answer = await read(client);
      const summary = withSandboxNotice(sandbox, answer.summary);
      await (flags.json ? printJson({ ...answer, summary, sandbox }) : print(safeLines(summary), ...details(answer)));
    } catch (error) {
      if (!(error instanceof LedgerError) || error.status === undefined) throw error;
      const message = `${describeUnreadable(error) ?? error.message} (${error.code})`;
      throw new CommandError(withSandboxNotice(sandbox, message), { cause: error });
    }
  });
}
