import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { Rules } from "../judge/rules.js";
import { readStretch, type StretchTask } from "./stretch.js";

const port = parentPort as MessagePort;
const rules = new Rules(workerData);

port.on("message", (task: StretchTask) => {
  try {
    const read = readStretch(task, rules);
    // Parsing JSON takes the busy main thread less time than receiving the same objects.
    const parts = JSON.stringify(read.batch.parts.splice(0));
    port.postMessage({ read, parts });
  } catch {
    // The main thread then reads the stretch, and so meets the error itself.
    port.postMessage(undefined);
  }
});
