import { TraceError } from "../errors.js";
import type { TraceEvent } from "../event/contract.js";
import { eventsOfLine, type ReadOptions } from "../event/lines.js";
import { createReporter, type EventReader } from "../event/sink.js";
import { linesOf, readRunBlocks } from "./lines.js";
import { listRunFiles } from "./runs.js";

export interface FileEventReader extends EventReader {
  readonly path: string;
  /** The same events as `read`, one at a time, for a run too large to hold. */
  events(): Generator<TraceEvent, void>;
}

/** Reads a run in the order written. A torn line is reported; any other bad line throws. */
export function createFileEventReader(path: string, options: ReadOptions = {}): FileEventReader {
  const onTorn = createReporter(options.onTorn);
  function* events(): Generator<TraceEvent, void> {
    let number = 0;
    const place = (): string => `${path}:${number}`;
    for (const block of readRunBlocks(path)) {
      for (const { text, error } of linesOf(block)) {
        number++;
        if (error) throw new TraceError(error.code, `${place()}: ${error.message}`);
        yield* eventsOfLine(text, place, onTorn);
      }
    }
  }
  return { path, events, read: () => [...events()] };
}

/** A reader for the run that started last, or null if the folder has none. */
export function readLatestRun(dir: string, options?: ReadOptions): FileEventReader | null {
  const path = listRunFiles(dir).at(-1);
  return path === undefined ? null : createFileEventReader(path, options);
}
