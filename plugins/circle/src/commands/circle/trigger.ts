import { alignColumns, dirFlag, jsonFlag, print, printJson, shellWord, TraceCommand } from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import { DEFAULT_HOST, DEFAULT_PORT } from "../../listen/address.js";
import { SCENARIOS, type Scenario } from "../../trigger/scenarios.js";
import { sendScenario } from "../../trigger/send.js";

export default class Trigger extends TraceCommand {
  static override summary = "Send a made-up transfer or escrow to a listener, with no Circle account.";
  static override description =
    "Signs each delivery with the test key in DIR/circle. A listener accepts that key only with --trust-test-key, " +
    "and marks the events as tests.";
  static override args = {
    scenario: Args.string({
      description: "The story to send.",
      options: Object.keys(SCENARIOS),
      required: true,
      ignoreStdin: true,
    }),
  };
  static override flags = {
    url: Flags.string({
      summary: "Where the listener is.",
      default: `http://${DEFAULT_HOST}:${DEFAULT_PORT}`,
      helpValue: "URL",
    }),
    dir: dirFlag,
    json: jsonFlag,
  };
  static override examples = [
    "<%= config.bin %> circle trigger transfer",
    "<%= config.bin %> circle trigger escrow-held --url http://127.0.0.1:8080",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Trigger);
    const deliveries = await sendScenario(args.scenario as Scenario, flags.url, flags.dir);
    if (flags.json) return printJson({ scenario: args.scenario, deliveries });
    const rows = deliveries.map(({ status, notification_type, detail }) => [String(status), notification_type, detail]);
    const dirOption = flags.dir === dirFlag.default ? "" : ` --dir ${shellWord(flags.dir)}`;
    await print(...alignColumns(rows), "", `Next: haia-trace build${dirOption}`);
  }
}
