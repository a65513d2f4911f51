import type { TraceEvent } from "../event/contract.js";
import type { OperationTemplate, TemplateStage } from "../template/contract.js";
import { assertOperationTemplate } from "../template/validate.js";
import { compileCheck } from "./checks.js";
import { compileCopies } from "./copies.js";
import { Evidence, Questionnaire } from "./evidence.js";
import { compileExceptions } from "./exceptions.js";
import { compileMoney } from "./money.js";
import { compileMovements } from "./movements.js";
import type { MissingStage, ReceiptOptions, ReceiptStage, Verdict, Violation } from "./receipt.js";
import { compileWitnesses } from "./witness.js";

/** The one reducer behind every assembler: `begin`, add an operation's events in the total order, then `judge`. */
export interface CompiledTemplate {
  readonly source: OperationTemplate;
  /** Whether the event fits the template's `applies_to`. */
  claims(event: TraceEvent): boolean;
  begin(): Evidence;
  /** Leaves the evidence as it is, so more events can follow. */
  judge(evidence: Evidence, options?: ReceiptOptions): Verdict;
}

/** Validates a template and prepares it for any number of operations. */
export function compileTemplate(template: OperationTemplate): CompiledTemplate {
  // A copy, because probes are built on first use and the caller may change its template by then.
  const source = structuredClone(assertOperationTemplate(template));
  const questionnaire = new Questionnaire();
  const stageQuestions = source.stages.map((stage) => ({
    stage,
    questions: [questionnaire.ask(stage.match)],
    condition: stage.required_if && {
      when: questionnaire.ask(stage.required_if.when),
      unless: questionnaire.ask(stage.required_if.unless ?? []),
    },
  }));
  const findExceptions = compileExceptions(source.exceptions ?? [], questionnaire);
  const checks = (source.checks ?? []).map((check) => compileCheck(check, questionnaire));
  const findMoney = source.money && compileMoney(source.money, questionnaire);
  const movementRules = source.money?.movements;
  const findMovements = Array.isArray(movementRules) ? compileMovements(movementRules, questionnaire) : undefined;

  function judge(evidence: Evidence, options: ReceiptOptions = {}): Verdict {
    const stages: ReceiptStage[] = [];
    const missing: MissingStage[] = [];
    for (const { stage, questions, condition } of stageQuestions) {
      const events = evidence.idsOf(questions);
      const state = events.length > 0 ? "confirmed" : "not_confirmed";
      const required =
        stage.required || (!!condition && evidence.saw(condition.when) && !evidence.saw(condition.unless));
      stages.push({ id: stage.id, required, state, events });
      if (required && events.length === 0) missing.push(describeMissing(stage));
    }
    const exceptions = findExceptions(evidence);
    const violations: Violation[] = [];
    for (const check of checks) {
      const violation = check(evidence);
      if (violation) violations.push(violation);
    }
    const moved = findMovements?.(evidence);
    if (moved?.violation) violations.push(moved.violation);
    const isFull =
      missing.length === 0 &&
      violations.length === 0 &&
      stages.some(({ state }) => state === "confirmed") &&
      exceptions.every(({ resolved_by }) => resolved_by !== undefined);

    const operation = describeOperation(source, options);
    const verdict: Verdict = { operation, completeness: isFull ? "full" : "partial", stages, missing, exceptions };
    if (checks.length > 0 || findMovements) verdict.violations = violations;
    if (findMoney) verdict.money = findMoney(evidence, violations, moved?.movements);
    return verdict;
  }

  const newCopyTest = source.copies && compileCopies(source.copies);
  const begin = (): Evidence => new Evidence(questionnaire, newCopyTest?.());
  return { source, claims: compileWitnesses(source.applies_to ?? []), begin, judge };
}

function describeOperation({ template, version }: OperationTemplate, options: ReceiptOptions): Verdict["operation"] {
  const operation: Verdict["operation"] = { template, version };
  if (options.title !== undefined) operation.title = options.title;
  if (options.operation_id !== undefined) operation.operation_id = options.operation_id;
  return operation;
}

function describeMissing({ id, match, missing_explanation }: TemplateStage): MissingStage {
  const missing: MissingStage = { stage: id, expected_events: match.map(({ event }) => event) };
  if (missing_explanation !== undefined) missing.why = missing_explanation;
  return missing;
}
