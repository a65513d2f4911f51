import { setTimeout as sleep } from "node:timers/promises";
import type { BookOptions } from "@haia-trace/kit";
import type { AlertSettings } from "./alerts/endpoint.js";
import { exitOf, startThread } from "./threads.js";

export interface UpkeepSettings {
  bookOptions: BookOptions;
  /** Where oclif finds the plugins. */
  cliRoot: string;
  alerts?: AlertSettings;
}

const RESTART_MS = 2000;

/** Keeps the upkeep thread running until `stopping`, lets it finish until `deadline`, and then resolves. */
export async function keepUp(settings: UpkeepSettings, stopping: AbortSignal, deadline: AbortSignal): Promise<void> {
  while (!stopping.aborted) {
    const thread = startThread("upkeep", settings);
    const [ask, force] = [(): void => thread.postMessage("stop"), (): void => void thread.terminate()];
    stopping.addEventListener("abort", ask);
    deadline.addEventListener("abort", force);
    await exitOf(thread);
    stopping.removeEventListener("abort", ask);
    deadline.removeEventListener("abort", force);
    await sleep(RESTART_MS, undefined, { signal: stopping }).catch(() => {});
  }
}
