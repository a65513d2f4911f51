import { compareEvents, type TraceEvent } from "../event/contract.js";
import type { OperationTemplate } from "../template/contract.js";
import { type CompiledTemplate, compileTemplate } from "./compile.js";
import { type Fold, OperationFold, RunFold } from "./folds.js";
import type { Receipt, ReceiptOptions, RunReceipts } from "./receipt.js";

export type AnyTemplate = OperationTemplate | CompiledTemplate;

export interface Progress {
  processed: number;
  total: number;
}

export interface ReceiptSnapshot extends Progress {
  readonly receipt: Receipt;
}

export interface RunSnapshot extends Progress, Readonly<RunReceipts> {}

/** The receipt for events that all belong to one operation. */
export function assembleReceipt(
  events: Iterable<TraceEvent>,
  template: AnyTemplate,
  options: ReceiptOptions = {},
): Receipt {
  return foldAll(new OperationFold(compiled(template), options), inOrder(events));
}

/** One receipt for each `context_id`, in the order of the operations' first events. */
export function assembleReceipts(events: Iterable<TraceEvent>, template: AnyTemplate): RunReceipts {
  return foldAll(new RunFold(compiled(template)), inOrder(events));
}

/** `assembleReceipt` as a snapshot before the first event and after each one. */
export function* assembleProgressively(
  events: Iterable<TraceEvent>,
  template: AnyTemplate,
  options: ReceiptOptions = {},
): Generator<ReceiptSnapshot, void> {
  const prepared = compiled(template);
  for (const { processed, total, result } of foldByStep(() => new OperationFold(prepared, options), inOrder(events))) {
    yield {
      processed,
      total,
      get receipt() {
        return result();
      },
    };
  }
}

/** `assembleReceipts` as a snapshot before the first event and after each one. */
export function* assembleReceiptsProgressively(
  events: Iterable<TraceEvent>,
  template: AnyTemplate,
): Generator<RunSnapshot, void> {
  const prepared = compiled(template);
  for (const { processed, total, result } of foldByStep(() => new RunFold(prepared), inOrder(events))) {
    yield {
      processed,
      total,
      get receipts() {
        return result().receipts;
      },
      get unassigned() {
        return result().unassigned;
      },
    };
  }
}

/**
 * Building a result at every step would be quadratic, so each is built when it is first read: from the live fold if
 * that has not moved on, or else from the events up to that step.
 */
function* foldByStep<Result>(
  begin: () => Fold<Result>,
  ordered: TraceEvent[],
): Generator<Progress & { result: () => Result }, void> {
  const live = begin();
  let folded = 0;
  for (let processed = 0; processed <= ordered.length; processed++) {
    let built: Result | undefined;
    const result = (): Result => {
      if (built) return built;
      if (processed < folded) built = foldAll(begin(), ordered.slice(0, processed));
      else [built, folded] = [foldAll(live, ordered.slice(folded, processed)), processed];
      return built;
    };
    yield { processed, total: ordered.length, result };
  }
}

function foldAll<Result>(fold: Fold<Result>, ordered: TraceEvent[]): Result {
  for (const event of ordered) fold.add(event);
  return fold.result();
}

function inOrder(events: Iterable<TraceEvent>): TraceEvent[] {
  return [...events].sort(compareEvents);
}

function compiled(template: AnyTemplate): CompiledTemplate {
  return typeof (template as CompiledTemplate | undefined)?.judge === "function"
    ? (template as CompiledTemplate)
    : compileTemplate(template as OperationTemplate);
}
