import { jsonFlag, print, printJson, TraceCommand, writeStderr } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { serveFlags } from "../../mcp/flags.js";
import { HOSTS, type Host, registrationFor, registrationText, WHERE_IT_GOES } from "../../mcp/registration.js";

export default class McpConfig extends TraceCommand {
  static override summary = "Print the registration of `mcp serve` for Claude Code, Claude Desktop or Cursor.";
  static override description =
    "Takes the AXORUM_* variables of this shell. Paths are absolute, and the token itself is never included.";
  static override args = {
    host: Args.string({ description: "By default, all three.", options: [...HOSTS], ignoreStdin: true }),
  };
  static override flags = { ...serveFlags, json: jsonFlag };
  static override examples = [
    "<%= config.bin %> mcp config claude-code --sandbox",
    "<%= config.bin %> mcp config cursor --guide accounts.md",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(McpConfig);
    const registration = registrationFor(flags);
    const host = args.host as Host | undefined;
    if (flags.json) return printJson(registration);
    if (!host) {
      return print(
        HOSTS.map((each) => `# ${WHERE_IT_GOES[each]}\n${registrationText(each, registration)}`).join("\n\n"),
      );
    }
    writeStderr(WHERE_IT_GOES[host]);
    await print(registrationText(host, registration));
  }
}
