import { writeSync } from "node:fs";
import { withCleanUp } from "./signals.js";

export type ReportProgress = (status: string) => void;

const SHOW_CURSOR = "\u001b[?25h";

/** Shows a spinner on stderr while `work` runs, if that is a terminal. */
export async function withProgress<Result>(
  title: string,
  work: (report: ReportProgress) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work(() => {});
  const { DefaultRenderer, Listr, ListrLogger, ProcessOutput } = await import("listr2");
  const processOutput = new ProcessOutput(process.stderr, process.stderr, { leaveEmptyLine: false, dump: ["stderr"] });
  const logger = new ListrLogger<never>({ useIcons: true, processOutput });
  // listr2 would not draw when stdout is a pipe, though it is stderr that we draw on.
  class StderrRenderer extends DefaultRenderer {
    static override nonTTY = true;
  }
  const outcome: { result?: Result } = {};
  const spinner = new Listr(
    {
      title,
      task: async (_context, task): Promise<void> => {
        outcome.result = await work((status) => {
          task.title = status;
        });
      },
    },
    { renderer: StderrRenderer, registerSignalListeners: false, rendererOptions: { logger, clearOutput: true } },
  );
  // Ctrl-C ends the process before listr2 can show the cursor again, and while it still holds back stderr.
  await withCleanUp(() => spinner.run(), showCursor);
  return outcome.result as Result;
}

function showCursor(): void {
  try {
    writeSync(process.stderr.fd, SHOW_CURSOR);
  } catch {
    // The terminal has hung up.
  }
}
