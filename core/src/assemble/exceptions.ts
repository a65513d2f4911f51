import type { TemplateException } from "../template/contract.js";
import type { Evidence, Questionnaire } from "./evidence.js";
import type { ReceiptException } from "./receipt.js";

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
    }));

  return (evidence) => {
    if (!rules.some(({ fault }) => evidence.saw(fault))) return [];
    // An event that fits several entries stands until the last of them is resolved.
    const resolvedAt = new Map<number, number>();
    for (const { fault, remedy } of rules) {
      const remedies = evidence.of(remedy).positions;
      let next = 0;
      for (const position of evidence.of(fault).positions) {
        while ((remedies[next] ?? Infinity) <= position) next++;
        resolvedAt.set(position, Math.max(resolvedAt.get(position) ?? 0, remedies[next] ?? Infinity));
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
