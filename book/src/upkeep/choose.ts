import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { compareText } from "@haia-trace/core/adapter";
import { BookError } from "../errors.js";
import { listEvents, pathFrom, startOf } from "../intake/folder.js";
import { isRotated, stemOf } from "../intake/run-file.js";
import { groupBy } from "../keys.js";
import { EVENTS_FOLDER, type RunHome } from "../store/runs.js";

/** A run to build. With no `paths`, it is one that only the book may have. */
export interface ChosenRun extends RunHome {
  paths: string[];
  startedAt: number;
}

/** The runs in the trace folder, oldest first. */
export function runsInFolder(folder: string): ChosenRun[] {
  return Array.from(groupBy(listEvents(folder).runs, stemOf), ([stem, own]) => {
    const ordered = own.sort(
      (left, right) => Number(isRotated(right)) - Number(isRotated(left)) || compareText(right, left),
    );
    return {
      folder: EVENTS_FOLDER,
      stem,
      paths: ordered.map((path) => join(folder, path)),
      startedAt: startOf(folder, ordered.at(-1) as string),
    };
  }).sort((left, right) => left.startedAt - right.startedAt || compareText(left.stem, right.stem));
}

/** The runs that some paths or run ids mean. */
export function runsNamed(folder: string, names: readonly string[]): ChosenRun[] {
  const inFolder = new Map(runsInFolder(folder).map((run) => [run.stem, run]));
  const chosen = new Map<string, ChosenRun>();
  for (const name of names) {
    // An id comes first, because a project often has a folder or a script with the name of its run.
    const run = inFolder.get(name) ?? runOfFile(folder, name);
    const namesake = chosen.get(run.stem);
    if (namesake && namesake.folder !== run.folder) {
      const message = `${namesake.paths[0]} and ${name} have the same name, so their receipts could not be told apart`;
      throw new BookError("invalid_request", message, "Rename one, or build them one at a time.");
    }
    const paths = new Map([...(namesake?.paths ?? []), ...run.paths].map((path) => [resolve(path), path]));
    chosen.set(run.stem, { ...run, paths: [...paths.values()] });
  }
  return [...chosen.values()];
}

function runOfFile(folder: string, file: string): ChosenRun {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return { folder: "", stem: file, paths: [], startedAt: 0 };
  if (stats.isDirectory())
    throw new BookError("invalid_request", `${file} is a folder`, "Name the .ndjson files inside it.");
  if (!stats.isFile())
    throw new BookError("invalid_request", `${file} is not a regular file`, "Save it to a file first.");
  const path = pathFrom(folder, file);
  return { folder: dirname(path), stem: stemOf(file), paths: [file], startedAt: startOf(folder, path) };
}
