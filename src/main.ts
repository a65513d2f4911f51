import { fileURLToPath } from "node:url";
import { reportFailure } from "@haia-trace/kit/errors";
import { reserveStdout } from "@haia-trace/kit/output";
import { run } from "@oclif/core";
import { normalizeArgv } from "@oclif/core/help";
import { HostConfig } from "./plugins/host-config.js";

export async function main(argv: string[]): Promise<void> {
  ignoreStreamErrors();
  // Loading imports the commands of any plugin that has no manifest, and they may print.
  const releaseStdout = reserveStdout();
  try {
    const config = await HostConfig.open(fileURLToPath(new URL("..", import.meta.url)));
    const [id] = normalizeArgv(config, [...argv]);
    const command = id === undefined ? undefined : config.findCommand(id);
    config.lendHostFor(command);
    const printsThroughKit = command?.reservesStdout === true && !argv.includes("--help") && !argv.includes("-h");
    if (!printsThroughKit) releaseStdout();
    await run(argv, config);
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}

/** A failed write reaches its own callback. Left to the stream, and to oclif's listener, it would be a stack trace. */
function ignoreStreamErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});
}
