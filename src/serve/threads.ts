import { Worker } from "node:worker_threads";
import { messageOf } from "@haia-trace/core/errors";
import { logFault } from "./log.js";

/** Starts `NAME-worker.js`. If it fails, it is logged and exits, and the process goes on. */
export function startThread(name: "questions" | "upkeep", workerData: unknown): Worker {
  const resourceLimits = { maxYoungGenerationSizeMb: 8 };
  return new Worker(new URL(`${name}-worker.js`, import.meta.url), { workerData, resourceLimits }).on(
    "error",
    (error) => logFault(`the thread for ${name} failed, and will be started again: ${messageOf(error)}`),
  );
}

export function exitOf(thread: Worker): Promise<void> {
  return new Promise((resolve) => thread.once("exit", () => resolve()));
}
