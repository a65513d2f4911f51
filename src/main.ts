import { fileURLToPath } from "node:url";
import { reportFailure } from "@haia-trace/kit/errors";
import { reserveStdout } from "@haia-trace/kit/output";
import { Config, run, settings } from "@oclif/core";
import { normalizeArgv } from "@oclif/core/help";

export async function main(argv: string[]): Promise<void> {
  // Looking for TypeScript sources to run costs start-up time, and we ship none.
  settings.enableAutoTranspile = false;
  ignoreStreamErrors();
  // Loading imports the commands of any plugin that has no manifest, and they may print.
  const releaseStdout = reserveStdout();
  try {
    const config = await Config.load(fileURLToPath(new URL("..", import.meta.url)));
    if (!printsThroughKit(config, argv)) releaseStdout();
    await run(argv, config);
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}

function printsThroughKit(config: Config, argv: string[]): boolean {
  if (argv.includes("--help") || argv.includes("-h")) return false;
  const [id] = normalizeArgv(config, [...argv]);
  return id !== undefined && config.findCommand(id)?.reservesStdout === true;
}

/** A failed write reaches its own callback. Left to the stream, and to oclif's listener, it would be a stack trace. */
function ignoreStreamErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});
}
