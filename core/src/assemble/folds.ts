import type { TraceEvent } from "../event/contract.js";
import type { CompiledTemplate } from "./compile.js";
import type { Evidence } from "./evidence.js";
import type { Receipt, ReceiptOptions, RunReceipts } from "./receipt.js";

/** Takes events in the total order. A result is never changed by later events. */
export interface Fold<Result> {
  add(event: TraceEvent): void;
  result(): Result;
}

export class OperationFold implements Fold<Receipt> {
  readonly #template: CompiledTemplate;
  readonly #options: ReceiptOptions;
  readonly #evidence: Evidence;
  readonly #events: TraceEvent[] = [];
  #receipt: Receipt | undefined;

  constructor(template: CompiledTemplate, options: ReceiptOptions) {
    this.#template = template;
    this.#options = options;
    this.#evidence = template.begin();
  }

  add(event: TraceEvent): void {
    this.#evidence.add(event);
    this.#events.push(event);
    this.#receipt = undefined;
  }

  result(): Receipt {
    this.#receipt ??= { ...this.#template.judge(this.#evidence, this.#options), events: this.#events.slice() };
    return this.#receipt;
  }
}

export class RunFold implements Fold<RunReceipts> {
  readonly #template: CompiledTemplate;
  readonly #operations = new Map<string, OperationFold>();
  readonly #unassigned: TraceEvent[] = [];

  constructor(template: CompiledTemplate) {
    this.#template = template;
  }

  add(event: TraceEvent): void {
    const operation_id = event.context_id;
    if (!operation_id) {
      this.#unassigned.push(event);
      return;
    }
    let operation = this.#operations.get(operation_id);
    if (!operation) {
      operation = new OperationFold(this.#template, { operation_id });
      this.#operations.set(operation_id, operation);
    }
    operation.add(event);
  }

  result(): RunReceipts {
    const receipts = Array.from(this.#operations.values(), (operation) => operation.result());
    return { receipts, unassigned: this.#unassigned.slice() };
  }
}
