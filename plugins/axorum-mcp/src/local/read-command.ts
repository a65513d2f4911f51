import { type BookFlags, bookFlags, CommandError, jsonFlag, print, printJson, safeLines } from "@haia-trace/kit";
import type { Config } from "@oclif/core";
import type { LedgerClient } from "../client/client.js";
import { LedgerError } from "../errors.js";
import { describeUnreadable, type Reading } from "../wording/reads.js";
import { withSandboxNotice } from "../wording/submission.js";
import { readEnvironment } from "./environment.js";
import { type Session, withSession } from "./session.js";

export const readFlags: { json: typeof jsonFlag } & typeof bookFlags = { json: jsonFlag, ...bookFlags };

/** The body of each command that reads the ledger. */
export function printReading(
  config: Config,
  flags: BookFlags & { json: boolean },
  read: (client: LedgerClient, session: Session) => Promise<Reading>,
): Promise<void> {
  return withSession(config, flags, async (session) => {
    const client = session.client(readEnvironment());
    const { sandbox } = client;
    try {
      const answer = await read(client, session);
      const summary = withSandboxNotice(sandbox, answer.summary);
      await (flags.json ? printJson({ ...answer, summary, sandbox }) : print(safeLines(summary)));
    } catch (error) {
      if (!(error instanceof LedgerError) || error.status === undefined) throw error;
      const message = `${describeUnreadable(error) ?? error.message} (${error.code})`;
      throw new CommandError(withSandboxNotice(sandbox, message), { cause: error });
    }
  });
}
