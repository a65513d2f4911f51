export { type CpWriterOptions, createCpEventWriter } from "@haia-trace/core/cp";
