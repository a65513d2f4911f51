import { bookFlags, jsonFlag, safeText, TraceCommand, warnOfCaveats, withBook, writeStderr } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { assertNoInputIsReplaced } from "../export/inputs.js";
import { isFileOutput, writeOutput } from "../export/output.js";
import { assertKnown, filterFlags, GROUPINGS, parseDuration, parseFilter, parseGrouping } from "../filters/index.js";
import { checkFailure } from "../report/check.js";
import { chooseFormat, FORMATS, isJournal, reportPieces } from "../report/formats.js";
import { scopeText } from "../report/report.js";

export default class Report extends TraceCommand {
  static override summary = "Total the money, list what needs attention, or write a journal.";
  static override description =
    "Covers the whole book. A payment counts once, however many sides or runs saw it. " +
    "Different assets and directions are never added, and test money is kept apart.";
  static override flags = {
    by: Flags.string({
      summary: `What to break the totals down by: ${GROUPINGS.join(", ")} or tag:NAME. The default is payee.`,
      helpValue: "FACT",
    }),
    format: Flags.option({
      summary: "By default a table, or what the ending of --out says.",
      options: FORMATS,
      exclusive: ["json"],
    })(),
    out: Flags.string({ summary: "Write the report to this file.", helpValue: "FILE" }),
    check: Flags.boolean({ summary: "Exit 3 while a finding is open, or a run cannot be read." }),
    grace: Flags.string({
      summary: "With --check, pass over findings younger than this, such as 15m.",
      helpValue: "TIME",
      dependsOn: ["check"],
    }),
    accounts: Flags.string({
      summary: "A journal's account map. The default is accounts.yaml in the trace folder, if it is there.",
      helpValue: "FILE",
    }),
    balances: Flags.boolean({ summary: "Put audited wallets' balances in a journal. On by default.", allowNo: true }),
    json: jsonFlag,
    ...filterFlags,
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> report",
    "<%= config.bin %> report --since 2027-01-01 --until 2027-01-31 --direction out --by tag:team",
    "<%= config.bin %> report --check --grace 15m",
    "<%= config.bin %> report --out report.html",
    "<%= config.bin %> report --by day --out spend.csv",
    "<%= config.bin %> report --format journal --by day --out agents.journal",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(Report);
    const filter = parseFilter(flags);
    const by = flags.by === undefined ? undefined : parseGrouping(flags.by);
    const format = chooseFormat(flags, by);
    const graceMs = parseDuration("--grace", flags.grace ?? "0");
    assertNoInputIsReplaced(flags.out, flags.dir, flags.accounts);

    const failure = await withBook(
      this.config,
      flags,
      (book) =>
        book.read(async (view) => {
          await assertKnown(view, filter, by);
          const request = { ...flags, format, filter, by, glossary: book.glossary };
          await writeOutput(await reportPieces(view, request), flags.out);
          if (isFileOutput(flags.out)) {
            const written = isJournal(format) ? { test: false, ...filter } : filter;
            writeStderr(safeText(`Wrote ${flags.out}: ${scopeText(await view.extent(written), filter)}.`, Infinity));
          }
          warnOfCaveats(await view.caveats(filter.run));
          return flags.check ? checkFailure(view, filter, graceMs) : undefined;
        }),
      { onlyReads: true },
    );
    if (failure) throw failure;
  }
}
