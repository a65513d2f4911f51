import { linesOf, readRunBlocks, type Stretch } from "@haia-trace/core/file";
import { readLineParts } from "@haia-trace/core/internal";
import type { Rules } from "../judge/rules.js";
import { type Batch, BatchMaker } from "../store/batch.js";
import type { LineNote } from "./file-state.js";

export interface StretchTask extends Stretch {
  /** For messages. */
  path: string;
  run: number;
  /** The templates that the run was built with by name. */
  named: number[];
}

/** Its line numbers count from the start of the stretch. */
export interface ReadStretch {
  batch: Batch;
  lines: number;
  torn: LineNote[];
  bad: LineNote[];
}

/** Parses, checks, compresses and judges whole lines of a run file. This is the book's one reader of runs. */
export function readStretch(task: StretchTask, rules: Rules): ReadStretch {
  const batch = new BatchMaker(task.run, rules, task.named);
  const [torn, bad]: [LineNote[], LineNote[]] = [[], []];
  const { speller } = rules;
  let line = 0;
  for (const block of readRunBlocks(task.path, task)) {
    for (const { text, error } of linesOf(block)) {
      line++;
      for (const part of error ? [{ error }] : readLineParts(text)) {
        const reason = part.error ? part.error.message : speller.problemWith(part.event);
        if (reason !== undefined) (part.error?.code === "torn_line" ? torn : bad).push({ line, reason });
        else if (!part.error) batch.add({ event: part.event, json: part.json, line });
      }
    }
  }
  return { batch: batch.finish(), lines: line, torn, bad };
}
