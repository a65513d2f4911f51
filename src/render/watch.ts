import type { Completeness } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/internal";
import { paint, print, reportFailure, safeJson, safeText, warn } from "@haia-trace/kit";
import { runSummary } from "../build/json.js";
import type { WatchState } from "../build/watch.js";
import { buildWarnings, renderBuild } from "./build.js";

export interface WatchDisplay {
  /** Where a first run would appear. */
  folder: string;
  status?: Completeness;
  json?: boolean;
}

const CLEAR_SCREEN = "\u001b[H\u001b[2J";

/** A terminal is redrawn; a pipe gets one block, or one line of JSON, for each update. */
export async function showWatchState(
  { built, failures }: WatchState,
  { folder, status, json }: WatchDisplay,
): Promise<void> {
  if (json) {
    await print(safeJson(JSON.stringify({ runs: built.map(runSummary), errors: failures.map(messageOf) })));
  } else {
    const opening = process.stdout.isTTY && process.env.TERM !== "dumb" ? CLEAR_SCREEN : "";
    const heading = `${opening}${paint("dim", `${new Date().toISOString()}  Watching; Ctrl-C stops.`)}`;
    const waiting = failures.length > 0 ? [] : [`Waiting for a run in ${safeText(folder, Infinity)}`];
    await print(heading, ...(built.length > 0 ? renderBuild(built, status) : waiting), "");
  }
  for (const warning of buildWarnings(built)) warn(warning);
  for (const failure of failures) reportFailure(failure);
}
