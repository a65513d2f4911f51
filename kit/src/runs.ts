import { statSync } from "node:fs";
import { resolve } from "node:path";
import { listRunFiles, runIdFromPath } from "@haia-trace/core/file";
import { eventsDir } from "./command.js";
import { CommandError } from "./errors.js";

export interface RunChoice {
  /** Paths, or the ids of runs in `dir`. */
  files: readonly string[];
  all: boolean;
  dir: string;
}

/** The run files that `[FILE...] [--all]` means: by default, the latest run. */
export function chooseRunFiles({ files, all, dir }: RunChoice): string[] {
  if (files.length > 0 && all) {
    throw new CommandError("--all cannot be used with file names", { suggestion: "Give one or the other." });
  }
  if (files.length > 0) {
    const paths = files.map((file) => findRunFile(file, dir));
    return [...new Map(paths.map((path) => [resolve(path), path])).values()];
  }
  const runs = listRunFiles(eventsDir(dir));
  if (runs.length === 0) {
    throw new CommandError(`there are no runs in ${eventsDir(dir)}`, {
      suggestion: `A program records there when it is given the writer createRunEventWriter("${eventsDir(dir)}"). Or name a run file, or set --dir. \`haia-trace sample\` shows an example.`,
    });
  }
  return all ? runs : runs.slice(-1);
}

function findRunFile(file: string, dir: string): string {
  // An id comes first, because a project often has a folder or a script with the name of its run.
  const mayBeId = runIdFromPath(file) === file;
  const run = mayBeId && listRunFiles(eventsDir(dir)).find((path) => runIdFromPath(path) === file);
  if (run) return run;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats?.isFile()) return file;
  if (stats?.isDirectory()) {
    throw new CommandError(`${file} is a folder`, { suggestion: "Name the .ndjson files inside it." });
  }
  if (stats) throw new CommandError(`${file} is not a regular file`, { suggestion: "Save it to a file first." });
  throw new CommandError(`there is no file ${file}, and no run of that name in ${eventsDir(dir)}`, {
    suggestion: "Check the path.",
  });
}
