import { bookFlags, bookOptions, onStopSignal, print, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { parseDuration } from "../filters/index.js";

const LOOPBACK = "127.0.0.1";

export default class Serve extends TraceCommand {
  static override summary = "Collect a fleet's events, show them live, and alert on findings.";
  static override description =
    "Takes events from createCpEventWriter and from the trace folder, and runs the plugins' jobs, such as reconcile. " +
    "Alerts are signed if HAIA_TRACE_ALERT_SECRET is set. Any number of replicas can share one PostgreSQL.";
  static override flags = {
    host: Flags.string({ summary: "The address to bind to.", default: LOOPBACK, helpValue: "HOST" }),
    port: Flags.integer({
      summary: "The port to bind to. 0 picks a free one.",
      default: 4141,
      min: 0,
      max: 65535,
      helpValue: "PORT",
    }),
    "alert-url": Flags.string({
      summary: "Post findings to this Slack or other webhook.",
      env: "HAIA_TRACE_ALERT_URL",
      helpValue: "URL",
    }),
    grace: Flags.string({ summary: "How long a finding is open before its alert.", default: "15m", helpValue: "TIME" }),
    link: Flags.boolean({ summary: "Print a link that signs one browser in as admin.", default: true, allowNo: true }),
    json: Flags.boolean({ summary: "Print a line of JSON on starting." }),
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> serve",
    "<%= config.bin %> serve --alert-url https://hooks.example.com/payments --grace 5m",
    "<%= config.bin %> serve --host 0.0.0.0 --database postgres://trace@db.internal/trace --no-link",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(Serve);
    const graceMs = parseDuration("--grace", flags.grace);
    const alertUrl = flags["alert-url"];
    const { startServing } = await import("../serve/serve.js");
    const { url, signInUrl, label, stop } = await startServing({
      // An empty host, as from an unset variable, would mean every interface.
      host: flags.host || LOOPBACK,
      port: flags.port,
      wantsLink: flags.link,
      bookOptions: bookOptions(this.config, flags),
      cliRoot: this.config.root,
      alerts:
        alertUrl === undefined ? undefined : { url: alertUrl, secret: process.env.HAIA_TRACE_ALERT_SECRET, graceMs },
    });
    const stopped = new Promise(onStopSignal);

    const greeting = [
      `Listening on ${url}`,
      `The book is ${safeText(label, Infinity)}. Ctrl+C stops.`,
      alertUrl ? `Findings are posted once they have been open for ${flags.grace}.` : "No --alert-url, so no alerts.",
      "Agents need a key: haia-trace key create --scope ingest",
      ...(signInUrl ? ["", "Open the page with this link, which works once:", signInUrl] : []),
    ];
    try {
      await print(...(flags.json ? [JSON.stringify({ url, sign_in_url: signInUrl })] : greeting));
      await stopped;
    } finally {
      await stop();
    }
  }
}
