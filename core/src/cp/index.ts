export type { CpWriterOptions } from "./options.js";
export { createCpEventWriter } from "./writer.js";
