// What the book and the host share with core. Apps cannot import it, so it may change freely.
export * from "./adapter.js";
export { PLACEHOLDERS } from "./assemble/next-step.js";
export { byEventKind, compileWitnesses, fitsEventType, fitsWitness, payloadTestsFor } from "./assemble/witness.js";
export { type DecodedEvent, decodeEventJson } from "./event/codec.js";
export { normalizeEvent } from "./event/contract.js";
export { readLineParts } from "./event/lines.js";
export { type ExactDocument, parseDocument, rewriteJson } from "./json.js";
export { MONEY_FACTS } from "./template/contract.js";
export { chosenBy, oneOf } from "./template/shapes.js";
export { findTemplateProblems } from "./template/validate.js";
