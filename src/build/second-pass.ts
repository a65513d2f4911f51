import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { recycle } from "../store/byte-sink.js";
import type { ReceiptSet } from "../store/manifest.js";
import { SetWriter } from "../store/set-writer.js";
import type { AssembleTask, Piece } from "./assemble.js";
import type { Crew } from "./crew.js";
import type { Plan } from "./plan.js";
import { Tally } from "./tally.js";

export const UNASSIGNED_FILE = "unassigned.json";
const ASSEMBLE_TASK_BYTES = 1024 * 1024;
const LARGEST_HELD_OPERATION = 4 * 1024 * 1024;

/** Writes each template's receipts into `folder`, in the order of the plan. */
export async function secondPass(
  crew: Crew,
  plan: Plan,
  folder: string,
  onProgress: (share: number) => void,
): Promise<{ sets: ReceiptSet[]; tally: Tally }> {
  const { jobs } = crew.setup;
  const tally = new Tally();
  const writers = jobs.map(({ identity }) => new SetWriter(folder, identity));
  const used = new Set<number>();
  const write = (piece: Piece): void => {
    if (piece.file === "unassigned") {
      appendFileSync(join(folder, UNASSIGNED_FILE), piece.block, { mode: 0o600 });
      recycle(piece.block.buffer);
    } else {
      writers[piece.job]?.write(piece);
      used.add(piece.job);
    }
  };
  try {
    for await (const [task, part] of crew.assemble(tasksOf(plan), write)) {
      tally.merge(part);
      onProgress(task.firstOrdinal / (plan.operations + 1));
    }
    const kept = writers.filter((_, job) => used.has(job) || jobs[job]?.identity.named);
    return { sets: kept.map((writer) => writer.finish()), tally };
  } finally {
    for (const writer of writers) writer.close();
  }
}

function* tasksOf(plan: Plan): Generator<AssembleTask, void> {
  const { starts, sizes, operations } = plan;
  let first = 0;
  let taskBytes = 0;
  // The last group is the events that have no operation.
  for (let group = 0; group <= operations; group++) {
    let bytes = 0;
    for (let line = starts[group] as number; line < (starts[group + 1] as number); line++)
      bytes += sizes[line] as number;
    const isHuge = bytes > LARGEST_HELD_OPERATION;
    if (isHuge && group > first) yield taskFor(plan, first, group, false);
    taskBytes += bytes;
    if (taskBytes < ASSEMBLE_TASK_BYTES && group < operations) continue;
    yield taskFor(plan, isHuge ? group : first, group + 1, isHuge);
    [first, taskBytes] = [group + 1, 0];
  }
}

/** Copies, because sending a view to another thread would send the whole array. */
function taskFor(plan: Plan, first: number, end: number, isHuge: boolean): AssembleTask {
  const [firstLine, endLine] = [plan.starts[first] as number, plan.starts[end] as number];
  return {
    kind: "assemble",
    firstOrdinal: first,
    offsets: plan.offsets.slice(firstLine, endLine),
    sizes: plan.sizes.slice(firstLine, endLine),
    starts: plan.starts.subarray(first, end + 1).map((start) => start - firstLine),
    fingerprints: plan.fingerprints.slice(first, end),
    isHuge,
  };
}
