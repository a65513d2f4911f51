import { join } from "node:path";
import { cli, cliJson } from "./cli.js";
import { ndjson } from "./events.js";
import { tempDir } from "./folders.js";

/** A project folder whose `.trace/events` holds the given runs, and the binary run inside it. */
export function project(runs: Record<string, unknown[] | string | Uint8Array> = {}, files = {}) {
  const runFiles = Object.entries(runs).map(([name, run]) => [
    `.trace/events/${name.includes(".") ? name : `${name}.ndjson`}`,
    Array.isArray(run) ? ndjson(run) : run,
  ]);
  const cwd = tempDir({ ...Object.fromEntries(runFiles), ...files });
  return {
    cwd,
    store: join(cwd, ".trace/receipts"),
    runPath: (name: string) => join(cwd, `.trace/events/${name}.ndjson`),
    run: (...args: string[]) => cli(args, { cwd }),
    json: (...args: string[]) => cliJson(args, { cwd }),
  };
}

export function verdictsOf(receipts) {
  return receipts.map(({ operation, completeness }) => `${operation.operation_id} ${completeness}`);
}
