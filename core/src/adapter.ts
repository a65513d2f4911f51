// Small helpers for adapters and plugins. Like the root entry point, they need no Node.
export { comparisonKey, payloadReader } from "./assemble/values.js";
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
export { compareEvents, compareText } from "./event/contract.js";
export { createReporter, offerEvent } from "./event/sink.js";
export { toUtcMilliseconds } from "./event/time.js";
export { hasRepeatedKey, isNestedDeeperThan, isRecord, parseExactJson } from "./json.js";
export { nearestSpelling, spellingHint } from "./spelling.js";
export {
  type DataPath,
  describeProblem,
  listOf,
  mapOf,
  matching,
  objectOf,
  type Problem,
  type Shape,
  satisfying,
} from "./template/shapes.js";
