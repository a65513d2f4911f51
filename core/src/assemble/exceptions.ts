import type { TemplateException } from "../template/contract.js";
import type { Evidence, Questionnaire } from "./evidence.js";
import type { ReceiptException } from "./receipt.js";
import { comparisonKey } from "./values.js";

export function compileExceptions(
  entries: readonly (string | TemplateException)[],
  questionnaire: Questionnaire,
): (evidence: Evidence) => ReceiptException[] {
  const rules = entries
    .map((entry): TemplateException => (typeof entry === "string" ? { event: entry } : entry))
    .map((entry) => ({
      // A fault that does not say which side saw it could be this side's, and dropping it could give a false `full`.
      fault: questionnaire.ask([entry], { roleOptional: true }),
      remedy: questionnaire.ask(entry.resolved_by ?? []),
      subject:
        entry.same &&
        questionnaire.ask([entry, ...(entry.resolved_by ?? [])], { field: entry.same, roleOptional: true }),
    }));

  return (evidence) => {
    if (!rules.some(({ fault }) => evidence.saw(fault))) return [];
    // An event that fits several entries stands until the last of them is resolved.
    const resolvedAt = new Map<number, number>();
    for (const { fault, remedy, subject } of rules) {
      const subjects = subject ? evidence.valuesByPosition(subject) : undefined;
      const subjectAt = (position: number): unknown => (subjects ? comparisonKey(subjects.get(position)) : true);
      // Walked backwards, so that this holds the first remedy after the fault for each subject.
      const nextRemedy = new Map<unknown, number>();
      const remedies = [...evidence.of(remedy).positions];
      for (const position of evidence.of(fault).positions.toReversed()) {
        while ((remedies.at(-1) ?? -1) > position)
          nextRemedy.set(subjectAt(remedies.at(-1) as number), remedies.pop() as number);
        const end = subjectAt(position) === undefined ? undefined : nextRemedy.get(subjectAt(position));
        resolvedAt.set(position, Math.max(resolvedAt.get(position) ?? 0, end ?? Infinity));
      }
    }
    return [...resolvedAt]
      .sort(([left], [right]) => left - right)
      .map(([position, remedy]) => ({
        event_type: evidence.typeAt(position),
        event_id: evidence.idAt(position),
        ...(remedy === Infinity ? undefined : { resolved_by: evidence.idAt(remedy) }),
      }));
  };
}
