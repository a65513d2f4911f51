import { findingWording } from "@haia-trace/book/wording";
import { bookFlags, jsonFlag, print, printJson, safeText, TraceCommand, withBook } from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";

export default class FindingAck extends TraceCommand {
  static override summary = "Close findings that have been dealt with.";
  static override description = "It is recorded as an event. New evidence of another kind opens a new finding.";
  static override strict = false;
  static override args = {
    id: Args.string({ description: "The ids that `report` shows.", required: true, ignoreStdin: true }),
  };
  static override flags = {
    note: Flags.string({ summary: "What was done about them.", helpValue: "TEXT" }),
    json: jsonFlag,
    ...bookFlags,
  };
  static override examples = ['<%= config.bin %> finding ack f_3c8e0d5a91b27f46 --note "Refunded on 4 January"'];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FindingAck);
    const findings = await withBook(this.config, flags, (book) =>
      book.write((writer) => writer.acknowledge(argv as string[], flags.note)),
    );
    if (flags.json)
      return printJson({
        acknowledged: findings.map(({ id, kind, reason, acknowledged }) => ({ id, kind, reason, ...acknowledged })),
      });
    await print(
      ...findings.map(
        ({ id, kind, reason }) => `Acknowledged ${id}: ${safeText(`${findingWording(kind).title} (${reason})`)}`,
      ),
    );
  }
}
