import { bookFlags, onStopSignal, print, safeText, TraceCommand, warn, withBook } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { CIRCLE_API_URL } from "../../api-access.js";
import { DEFAULT_HOST, DEFAULT_PORT } from "../../listen/address.js";
import { answerJson, answerLine, jsonLine } from "../../listen/lines.js";
import { startListener } from "../../listen/listener.js";

export default class Listen extends TraceCommand {
  static override summary = "Receive Circle's webhooks, verify them, and record them in a run.";
  static override description =
    "Looks Circle's signing keys up with the API key in CIRCLE_API_KEY, unless you give --public-key. " +
    "A delivery is acknowledged only once it is on disk. A restart goes on with the same run.";
  static override flags = {
    host: Flags.string({ summary: "The address to bind to.", default: DEFAULT_HOST, helpValue: "HOST" }),
    port: Flags.integer({
      summary: "The port to bind to. 0 picks a free one.",
      default: DEFAULT_PORT,
      min: 0,
      max: 65535,
      helpValue: "PORT",
    }),
    subscription: Flags.string({
      summary: "Accept only this webhook subscription. Repeat it for several.",
      multiple: true,
      delimiter: ",",
      helpValue: "ID",
    }),
    "public-key": Flags.string({
      summary: "Verify with this key, and never call Circle's API. Repeat it for several.",
      multiple: true,
      helpValue: "BASE64|FILE",
    }),
    "trust-test-key": Flags.boolean({ summary: "Accept what `circle trigger` sends, and mark it as a test." }),
    cpn: Flags.boolean({ summary: "Look up the keys of the Circle Payments Network." }),
    "api-url": Flags.string({ summary: "Where Circle's API is.", default: CIRCLE_API_URL, helpValue: "URL" }),
    run: Flags.string({ summary: "Record in DIR/events/NAME.ndjson.", default: "circle", helpValue: "NAME" }),
    ...bookFlags,
    json: Flags.boolean({ summary: "Print a line of JSON on starting, and one for each delivery." }),
  };
  static override examples = [
    "<%= config.bin %> circle listen --trust-test-key",
    "CIRCLE_API_KEY=... <%= config.bin %> circle listen --subscription 5f0c1d1e-7b52-4c0a-9a43-2f6de1b7c810",
    "<%= config.bin %> circle listen --public-key circle.pem --host 0.0.0.0 --port 8080",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(Listen);
    const lineFor = flags.json ? answerJson : answerLine;
    const { url, path, circleKeys, stop } = await startListener({
      ...flags,
      // An empty host, as from an unset variable, would mean every interface.
      host: flags.host || DEFAULT_HOST,
      subscriptions: flags.subscription,
      publicKeys: flags["public-key"] ?? [],
      apiKey: process.env.CIRCLE_API_KEY,
      apiUrl: flags["api-url"],
      trustTestKey: flags["trust-test-key"],
      withBook: (work) => withBook(this.config, flags, work),
      // A log that cannot be written must not stop the recording.
      onAnswer: (answer) => void print(lineFor(answer)).catch(() => {}),
    });
    const stopped = new Promise(onStopSignal);

    if (circleKeys && !flags.subscription) {
      warn("any Circle customer's subscription can deliver here. Give --subscription ID to accept only your own.");
    }
    const trusted = [circleKeys && `keys from ${circleKeys}`, flags["trust-test-key"] && "the test key"];
    const greeting = [
      `Listening on ${url}`,
      `Recording in ${safeText(path, Infinity)}, trusting ${trusted.filter(Boolean).join(" and ")}. Ctrl+C stops.`,
    ];
    try {
      await print(...(flags.json ? [jsonLine({ url, path })] : greeting));
      await stopped;
    } finally {
      await stop();
    }
  }
}
