import { dirFlag, jsonFlag, safeText, TraceCommand, writeStderr } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { assertNoInputIsReplaced } from "../export/inputs.js";
import { isFileOutput, writeOutput } from "../export/output.js";
import { chooseFormat, FORMATS, formatReport } from "../report/formats/choose.js";
import { parsePeriod } from "../report/period.js";
import { GROUPINGS, makeReport, scopeText } from "../report/report.js";
import { warnOf } from "../store/caveats.js";
import { runFlag } from "../store/flags.js";
import { Store } from "../store/store.js";

export default class Report extends TraceCommand {
  static override summary = "Total what was spent, and list what needs attention.";
  static override description =
    "Covers every built run. A payment counts once, however many sides, templates or builds saw it, " +
    "and different assets are never added.";
  static override flags = {
    run: runFlag,
    since: Flags.string({ summary: "From this UTC day (2027-01-01) or time (2027-01-01T09:00Z).", helpValue: "DATE" }),
    until: Flags.string({ summary: "Up to and including this UTC day or time.", helpValue: "DATE" }),
    by: Flags.option({ summary: "What to break the totals down by.", options: GROUPINGS, default: "payee" })(),
    format: Flags.option({
      summary: "By default a table, or what the ending of --out says.",
      options: FORMATS,
      exclusive: ["json"],
    })(),
    out: Flags.string({ summary: "Write the report to this file.", helpValue: "FILE" }),
    json: jsonFlag,
    dir: dirFlag,
  };
  static override examples = [
    "<%= config.bin %> report",
    "<%= config.bin %> report --since 2027-01-01 --until 2027-01-31 --by resource",
    "<%= config.bin %> report --format html --out report.html",
    "<%= config.bin %> report --by day --format csv --out spend.csv",
    "<%= config.bin %> report --run 1798909183386 --json",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(Report);
    const format = chooseFormat(flags);
    assertNoInputIsReplaced(flags.out, flags.dir);
    const report = makeReport(new Store(flags.dir), { run: flags.run, by: flags.by, ...parsePeriod(flags) });
    await writeOutput(await formatReport(report, format, flags.out), flags.out);
    if (isFileOutput(flags.out)) writeStderr(safeText(`Wrote ${flags.out}: ${scopeText(report)}.`, Infinity));
    warnOf(report.caveats);
  }
}
