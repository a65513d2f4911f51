import { CommandError, dirFlag, eventsDir, safeText, TraceCommand, writeStderr } from "@haia-trace/kit";

export default class Record extends TraceCommand {
  static override summary = "Run a Node program that cannot be edited, and record the x402 payments that it makes.";
  static override description =
    "Sees fetch and node:http, in the program and in its children, and writes one run. The program's stdin, stdout, signals and exit status are its own.";
  static override usage = "x402 record [--dir DIR] -- COMMAND...";
  static override strict = false;
  static override flags = { dir: dirFlag };
  static override examples = [
    "<%= config.bin %> x402 record -- node agent.js",
    "HAIA_TRACE_TAGS=team=ops <%= config.bin %> x402 record -- npm start",
  ];

  async run(): Promise<void> {
    // The parser would reorder the program's arguments, so it is shown only our own.
    const end = this.argv.indexOf("--");
    const command = end < 0 ? [] : this.argv.slice(end + 1);
    if (!command[0]) {
      throw new CommandError("there is no program to record", {
        suggestion: "Put it after --, as in `haia-trace x402 record -- node agent.js`.",
      });
    }
    const { flags } = await this.parse(Record, this.argv.slice(0, end));
    const { runRecorded } = await import("../../record/run-recorded.js");
    const { path, status, signal } = await runRecorded(command, eventsDir(flags.dir));
    writeStderr(`haia-trace: ${path ? `recorded to ${safeText(path)}` : "saw no x402 payment"}`);
    process.exitCode = status;
    // Node would answer these two by starting its inspector, or not at all.
    if (signal && signal !== "SIGUSR1" && signal !== "SIGPIPE") process.kill(process.pid, signal);
  }
}
