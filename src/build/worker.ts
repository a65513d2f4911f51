import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { recycle } from "../store/byte-sink.js";
import { type AssembleTask, assembleOperations, type Piece } from "./assemble.js";
import { type Scanned, type ScanTask, scanStretch } from "./scan.js";
import type { Setup } from "./setup.js";
import { SourceFiles } from "./sources.js";
import type { Tally } from "./tally.js";

export interface Request {
  task: ScanTask | AssembleTask;
  /** Blocks that the main thread has written out, to be filled again. */
  spare: ArrayBuffer[];
}

export interface Assembled {
  pieces: Piece[];
  tally: Tally;
}

/** Undefined if the task failed. The main thread then does it again, and so meets the error itself. */
export type Reply = Scanned | Assembled | undefined;

const port = parentPort as MessagePort;
const setup: Setup = workerData;
const files = new SourceFiles(setup.sources);

function perform(task: Request["task"]): [Reply, ArrayBuffer[]] {
  if (task.kind === "scan") return [scanStretch(task, setup), []];
  const pieces: Piece[] = [];
  const tally = assembleOperations(task, setup, files, (piece) => pieces.push(piece));
  return [{ pieces, tally }, pieces.flatMap((piece) => ("block" in piece ? piece.block.buffer : []))];
}

port.on("message", ({ task, spare }: Request) => {
  spare.forEach(recycle);
  try {
    port.postMessage(...perform(task));
  } catch {
    port.postMessage(undefined);
  }
});
