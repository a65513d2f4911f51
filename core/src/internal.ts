// What the host and the shipped plugins share with core. Apps cannot import it, so it may change freely.
export { PLACEHOLDERS } from "./assemble/next-step.js";
export { comparisonKey, payloadReader } from "./assemble/values.js";
export { byEventKind, compileWitnesses, fitsEventType, fitsWitness, payloadTestsFor } from "./assemble/witness.js";
export {
  addDecimals,
  compareDecimals,
  type Decimal,
  decimalText,
  formatDecimal,
  parseDecimal,
  subtractDecimals,
  ZERO,
} from "./decimal.js";
export { codeOf, messageOf } from "./errors.js";
export { type DecodedEvent, decodeEventJson } from "./event/codec.js";
export { compareEvents, compareText, normalizeEvent } from "./event/contract.js";
export { readLineParts } from "./event/lines.js";
export { createReporter, offerEvent } from "./event/sink.js";
export { toUtcMilliseconds } from "./event/time.js";
export {
  type ExactDocument,
  hasRepeatedKey,
  isNestedDeeperThan,
  isRecord,
  parseDocument,
  parseExactJson,
  rewriteJson,
} from "./json.js";
export { nearestSpelling, spellingHint } from "./spelling.js";
export { MONEY_FACTS } from "./template/contract.js";
export {
  chosenBy,
  type DataPath,
  describeProblem,
  listOf,
  mapOf,
  matching,
  objectOf,
  oneOf,
  type Problem,
  type Shape,
  satisfying,
} from "./template/shapes.js";
export { findTemplateProblems } from "./template/validate.js";
