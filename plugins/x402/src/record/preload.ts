// Loaded into the recorded program, and into its children, by `--import` in NODE_OPTIONS.
import { createFileEventWriter } from "@haia-trace/core/file";
import { Destination, isDisabled } from "../capture/destination.js";
import { watchFetch } from "../capture/fetch.js";
import { watchNodeHttp } from "./node-http.js";

/** Set once, so that a `record` inside another does not count each payment twice. */
const IS_RECORDING = Symbol.for("haia-trace.x402.record");

const run = new URL(import.meta.url).searchParams.get("run");
if (run && !isDisabled() && !(IS_RECORDING in globalThis)) {
  Object.defineProperty(globalThis, IS_RECORDING, { value: true });
  const destination = new Destination({ writer: createFileEventWriter(run) }, "client");
  globalThis.fetch &&= watchFetch(globalThis.fetch, destination);
  watchNodeHttp(destination);
}
