import { TraceCommand } from "@haia-trace/kit";
import { readEnvironment, readGuide } from "../../local/environment.js";
import { guidePathOf, serveFlags } from "../../mcp/flags.js";
import { serveOverStdio } from "../../mcp/server.js";
import { traceFolder } from "../../mcp/trace-folder.js";

/** MCP clients give up after 60 s, and an answer that they discard takes the transaction id with it. */
const CALL_DEADLINE_MS = 50_000;

export default class McpServe extends TraceCommand {
  static override summary = "Serve the Axorum ledger to an MCP agent over stdio, and record every intent.";
  static override description =
    "The ledger and the agent come from AXORUM_BASE_URL, AXORUM_AGENT_URI and AXORUM_ATTESTATION_FILE (or " +
    "AXORUM_ATTESTATION). An MCP host starts this command: `mcp config` prints the registration.";
  static override flags = serveFlags;
  static override examples = [
    "<%= config.bin %> mcp serve --sandbox",
    "<%= config.bin %> mcp serve --guide accounts.md --dir ~/.trace",
    "<%= config.bin %> mcp serve --read-only",
  ];

  async run(): Promise<void> {
    const { flags, metadata } = await this.parse(McpServe);
    const guidePath = guidePathOf(flags);
    const guide = guidePath === undefined ? undefined : readGuide(guidePath);
    const sandbox = flags.sandbox ? await (await import("../../sandbox/sandbox.js")).startSandbox(flags) : undefined;
    try {
      await serveOverStdio({
        config: this.config,
        ledger: { ...(sandbox?.config ?? readEnvironment()), deadlineMs: CALL_DEADLINE_MS },
        book: { ...flags, dir: traceFolder(flags.dir, metadata.flags.dir?.setFromDefault === true) },
        readOnly: flags["read-only"],
        guide: guide ?? sandbox?.guide,
      });
    } finally {
      await sandbox?.close();
    }
  }
}
