import { statSync } from "node:fs";
import { type EventWriter, TraceError, type TraceEvent } from "@haia-trace/core";
import {
  createFileEventWriter,
  createRunEventWriter,
  type FileEventWriter,
  linesOf,
  listRunFiles,
  type RunLine,
  readRunBlocks,
} from "@haia-trace/core/file";
import { messageOf, readLineParts } from "@haia-trace/core/internal";

const MARK = '"axorum.';
const NEWLINE = 0x0a;

/**
 * The events folder, as both the writer and the history of a client. An id's later events join the run that holds its
 * first, so that a retry settles the receipt which said "unknown".
 */
export class IntentRuns implements EventWriter {
  readonly #dir: string;
  readonly #onError: (error: Error) => void;
  readonly #bytesRead = new Map<string, number>();
  readonly #runOfId = new Map<string | undefined, string>();
  readonly #earlierRuns = new Map<string, FileEventWriter>();
  /** Made by its first event, or a process that only reads would leave an empty run as the latest. */
  #ownRun: FileEventWriter | undefined;

  constructor(dir: string, onError: (error: Error) => void) {
    this.#dir = dir;
    this.#onError = onError;
  }

  runOf(transaction: string): string | undefined {
    return this.#runOfId.get(transaction) ?? this.#ownRun?.path;
  }

  write(event: TraceEvent): boolean {
    const path = this.#runOfId.get(event.context_id);
    if (path !== undefined && path !== this.#ownRun?.path && this.#earlierRun(path).write(event)) return true;
    this.#ownRun ??= createRunEventWriter(this.#dir, { onError: this.#onError });
    return this.#ownRun.write(event);
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writers().map((writer) => writer.flush()));
  }

  close(): void {
    for (const writer of this.#writers()) writer.close();
  }

  /** The Axorum events written since the last call, by any process. One unreadable run does not hide the others. */
  *newEvents(): Generator<TraceEvent, void> {
    for (const path of listRunFiles(this.#dir)) {
      try {
        for (const event of this.#newEventsOf(path)) {
          if (!this.#runOfId.has(event.context_id)) this.#runOfId.set(event.context_id, path);
          yield event;
        }
      } catch (cause) {
        this.#onError(
          new TraceError("invalid_run", `earlier intents in ${path} cannot be read: ${messageOf(cause)}`, { cause }),
        );
      }
    }
  }

  *#newEventsOf(path: string): Generator<TraceEvent, void> {
    const { size } = statSync(path);
    const read = this.#bytesRead.get(path) ?? 0;
    if (size === read) return;
    for (const block of readRunBlocks(path, size < read ? 0 : read, size)) {
      const { offset, bytes } = block;
      if (bytes?.includes(MARK)) yield* linesOf(block).flatMap(axorumEventsOf);
      // A line that another process is still writing is read again.
      if (bytes?.at(-1) === NEWLINE) this.#bytesRead.set(path, offset + bytes.length);
    }
  }

  #earlierRun(path: string): FileEventWriter {
    const writer = this.#earlierRuns.get(path) ?? createFileEventWriter(path, this.#onError);
    this.#earlierRuns.set(path, writer);
    return writer;
  }

  #writers(): FileEventWriter[] {
    return [...this.#earlierRuns.values(), ...(this.#ownRun ? [this.#ownRun] : [])];
  }
}

/** A damaged line is `build`'s to report. Passing over it here can only make an outcome less certain. */
function axorumEventsOf({ text }: RunLine): TraceEvent[] {
  if (!text.includes(MARK)) return [];
  return readLineParts(text).flatMap((part) =>
    !part.error && part.event.event_type.startsWith("axorum.") ? [part.event] : [],
  );
}
