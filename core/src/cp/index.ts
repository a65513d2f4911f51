export { decodeCpBatch, type Issue, type ReceivedEvent } from "./collector.js";
export type { CpWriterOptions } from "./options.js";
export { KEY_HEADER, MOST_BYTES_A_REQUEST, WRITER_HEADER } from "./wire.js";
export { createCpEventWriter } from "./writer.js";
