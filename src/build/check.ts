import { counted } from "@haia-trace/kit";
import type { BrokenPack } from "../packs/packs.js";
import type { BuiltRun } from "./build-run.js";

/** Why `--check` fails. Empty if it passes. */
export function checkFailures(runs: readonly BuiltRun[], brokenPacks: readonly BrokenPack[]): string[] {
  const total = (count: (run: BuiltRun) => number): number => runs.reduce((sum, run) => sum + count(run), 0);
  const faults: [number, string][] = [
    [total(({ tally }) => tally.partial), "partial receipt"],
    [total(({ torn }) => torn.count), "torn line"],
    [total(({ skipped }) => skipped.count), "skipped line"],
    [total(({ tally }) => tally.unclaimed), "unclaimed operation"],
    // One of its templates might have found a fault.
    [brokenPacks.length, "broken pack"],
  ];
  const failures = faults.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun));
  return total(({ tally }) => tally.full + tally.partial) > 0 ? failures : ["no receipts", ...failures];
}
