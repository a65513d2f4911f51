import { resolve } from "node:path";
import { runIdFromPath } from "@haia-trace/core/file";
import { compareText } from "@haia-trace/core/internal";
import { CommandError, chooseRunFiles, type RunChoice } from "@haia-trace/kit";
import { shortDigest } from "../store/names.js";

/** What is built as one: a file, or several joined. */
export interface RunToBuild {
  id: string;
  paths: string[];
}

const LONGEST_JOINED_ID = 80;

export function chooseRunsToBuild(choice: RunChoice, join: boolean): RunToBuild[] {
  // Joining the latest run alone would do nothing.
  return runsOf(chooseRunFiles({ ...choice, all: choice.all || (join && choice.files.length === 0) }), join);
}

export function runsOf(files: readonly string[], join: boolean): RunToBuild[] {
  assertDistinctNames(files);
  if (!join || files.length === 0) return files.map((path) => ({ id: runIdFromPath(path), paths: [path] }));

  const paths = files.toSorted((left, right) => compareText(runIdFromPath(left), runIdFromPath(right)));
  const ids = paths.map(runIdFromPath);
  const id = ids.join("+");
  const isShort = id.length <= LONGEST_JOINED_ID || ids.length === 1;
  return [{ id: isShort ? id : `joined-${ids.length}-${shortDigest(ids).slice(0, 8)}`, paths }];
}

function assertDistinctNames(paths: readonly string[]): void {
  const pathsById = new Map<string, string>();
  for (const path of paths) {
    const other = pathsById.get(runIdFromPath(path));
    if (other !== undefined && resolve(other) !== resolve(path)) {
      throw new CommandError(`${other} and ${path} have the same name, so their receipts would overwrite each other`, {
        suggestion: "Rename one, or build them into different --dir folders.",
      });
    }
    pathsById.set(runIdFromPath(path), path);
  }
}
