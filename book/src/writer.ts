import { createRecorder } from "@haia-trace/core";
import { safeText } from "@haia-trace/core/text";
import type { Appended, BookWriter, Finding } from "./contract.js";
import { BookError } from "./errors.js";
import { appendEvents } from "./intake/append.js";
import { ACKNOWLEDGED } from "./packs/vocabulary.js";
import type { Context } from "./query/filter.js";
import { createView } from "./query/view.js";
import { remember } from "./sql/schema.js";
import { setTrouble } from "./store/findings.js";
import { Update } from "./store/update.js";

const ACKNOWLEDGEMENTS_RUN = "acknowledgements";

export function createWriter(context: Context): BookWriter {
  const { sql, rules } = context;
  let update: Update | undefined;
  const writer: BookWriter = {
    ...createView(context),
    append: async (run, events) => (await writer.appendAll([{ run, events }]))[0] as Appended,
    async appendAll(deliveries) {
      update ??= await Update.begin(sql, rules);
      return appendEvents(update, deliveries);
    },
    remember: (name, value) => remember(sql, name, value),
    acknowledge: (ids, note) => acknowledge(writer, ids, note),
    setTrouble: (kind, subject, trouble) => setTrouble(sql, kind, subject, trouble),
  };
  return writer;
}

async function acknowledge(writer: BookWriter, ids: readonly string[], note: string | undefined): Promise<Finding[]> {
  const read = async (): Promise<Finding[]> => {
    const findings: Finding[] = [];
    for await (const finding of writer.findings({ ids: [...ids], includeAcknowledged: true })) findings.push(finding);
    return findings;
  };
  const findings = await read();
  const known = new Set(findings.map(({ id }) => id));
  const unknown = ids.find((id) => !known.has(id));
  if (unknown !== undefined) {
    const suggestion = "Nothing was acknowledged. `haia-trace report` lists the open findings with their ids.";
    throw new BookError("unknown_finding", `there is no finding "${safeText(unknown)}"`, suggestion);
  }
  const recorder = createRecorder({ adapter: "haia-trace" });
  const events = findings
    .filter(({ acknowledged }) => !acknowledged)
    .map(({ id, kind }) => recorder.event({ event_type: ACKNOWLEDGED, payload: { finding: id, kind, note } }));
  const [rejection] = (await writer.append(ACKNOWLEDGEMENTS_RUN, events)).rejections;
  if (rejection)
    throw new BookError("invalid_request", `the note cannot be recorded: ${rejection.message}`, "Shorten it.");
  return read();
}
