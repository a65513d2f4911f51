export {
  type AnyTemplate,
  assembleProgressively,
  assembleReceipt,
  assembleReceipts,
  assembleReceiptsProgressively,
  type ReceiptSnapshot,
  type RunSnapshot,
} from "./assemble/assemble.js";
export { type CompiledTemplate, compileTemplate } from "./assemble/compile.js";
export { movementsOf } from "./assemble/movements.js";
export { fillNextStep, nextStepOf } from "./assemble/next-step.js";
export type {
  Completeness,
  Figure,
  MissingStage,
  Money,
  Movement,
  Receipt,
  ReceiptException,
  ReceiptOptions,
  ReceiptStage,
  RunReceipts,
  Verdict,
  Violation,
} from "./assemble/receipt.js";
export { TraceError, type TraceErrorCode } from "./errors.js";
export { decodeEventLine, encodeEventLine, MAX_DEPTH, MAX_LINE_BYTES } from "./event/codec.js";
export type { TraceEvent } from "./event/contract.js";
export { decodeEventLines, type ReadOptions } from "./event/lines.js";
export { createMulticastEventWriter } from "./event/multicast.js";
export { createRecorder, type EventInput, type Recorder, type RecorderOptions } from "./event/recorder.js";
export type { EventReader, EventWriter, SinkErrorHandler } from "./event/sink.js";
export type { Permit, PermitDenial, PermitGrant, PermitRequest } from "./permit.js";
export {
  type FieldValue,
  MONEY_STATES,
  type MoneyRule,
  type MoneyState,
  type MovementRule,
  type NextStep,
  type OperationTemplate,
  type RepeatRule,
  type SideDirection,
  type TemplateCheck,
  type TemplateException,
  type TemplateMoney,
  type TemplateStage,
  type Witness,
} from "./template/contract.js";
export { assertOperationTemplate } from "./template/validate.js";
