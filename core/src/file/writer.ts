import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, TraceError } from "../errors.js";
import { encodeEventLine } from "../event/codec.js";
import type { TraceEvent } from "../event/contract.js";
import { createReporter, type EventWriter, type SinkErrorHandler } from "../event/sink.js";
import { AppendFile, syncFolder } from "./append-file.js";
import { makePrivateFolder } from "./runs.js";

export interface FileEventWriter extends Required<EventWriter> {
  readonly path: string;
  /** `flush` with an answer: true once every line written so far would survive a power cut. */
  sync(): Promise<boolean>;
}

export interface RunWriterOptions {
  onError?: SinkErrorHandler;
  now?: () => number;
}

/** Appends to exactly this file, making its folder if need be. */
export function createFileEventWriter(path: string, onError?: SinkErrorHandler): FileEventWriter {
  assertPath(path, "createFileEventWriter needs a file path");
  return writerFor(new FileSink(path, onError));
}

/** Starts a new run in a folder, in a file named for the time. */
export function createRunEventWriter(dir: string, options: RunWriterOptions = {}): FileEventWriter {
  assertPath(dir, 'createRunEventWriter needs a folder, such as ".trace/events"');
  let start = Math.trunc((options.now ?? Date.now)());
  const nextPath = (): string => join(dir, `${start++}.ndjson`);
  const sink = new FileSink(nextPath(), options.onError, nextPath);
  sink.claimName();
  return writerFor(sink);
}

function assertPath(path: unknown, message: string): void {
  if (typeof path !== "string" || path.trim() === "") throw new TypeError(message);
}

/** A writer that is dropped without `close` must not hold its descriptor for ever. */
const abandonedSinks = /* @__PURE__ */ new FinalizationRegistry<{ file?: AppendFile }>((held) => held.file?.close());

function writerFor(sink: FileSink): FileEventWriter {
  return {
    get path() {
      return sink.path;
    },
    write: (event) => sink.write(event),
    sync: () => sink.sync(),
    flush: async () => void (await sink.sync()),
    close: () => sink.close(),
  };
}

class FileSink {
  path: string;
  /** A later `chdir` must not move the run. */
  readonly #workingDir = process.cwd();
  readonly #report: (error: unknown) => void;
  readonly #held: { file?: AppendFile } = {};
  /** Gives another name when ours is taken. Undefined once the name is ours, or if it is meant to be shared. */
  #nextPath: (() => string) | undefined;
  /** Syncs of files that have been let go of, which the next `sync` still answers for. */
  #earlierFiles: Promise<boolean> = Promise.resolve(true);
  #isFolderSynced = false;
  #standingFault: string | undefined;
  #isClosed = false;

  constructor(path: string, onError: SinkErrorHandler | undefined, nextPath?: () => string) {
    this.path = path;
    this.#report = createReporter(onError);
    this.#nextPath = nextPath;
    abandonedSinks.register(this, this.#held);
  }

  claimName(): void {
    this.#attempt(() => this.#open());
  }

  write(event: TraceEvent): boolean {
    let line: string;
    try {
      if (this.#isClosed) throw new TraceError("writer_closed", `an event was written after ${this.path} was closed`);
      line = encodeEventLine(event);
    } catch (error) {
      this.#report(error);
      return false;
    }
    try {
      const size = this.#sizeIfInPlace();
      const file = this.#held.file ?? this.#open();
      file.append(line, size ?? file.sizeAtPath() ?? 0);
      this.#standingFault = undefined;
      return true;
    } catch (error) {
      return this.#fail(error);
    }
  }

  async sync(): Promise<boolean> {
    try {
      const wasOpen = this.#held.file !== undefined;
      const isLost = this.#sizeIfInPlace() === undefined && wasOpen;
      const earlierFiles = this.#earlierFiles;
      this.#earlierFiles = earlierFiles.then(() => true);
      await this.#syncOpenFile();
      return (await earlierFiles) && !isLost;
    } catch (error) {
      return this.#fail(error);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#attempt(() => {
      this.#sizeIfInPlace();
      if (this.#held.file) this.#letGo(true);
    });
  }

  #attempt(step: () => unknown): void {
    try {
      step();
    } catch (error) {
      this.#fail(error);
    }
  }

  async #syncOpenFile(): Promise<void> {
    const { file } = this.#held;
    if (!file) return;
    await Promise.all([file.sync(), this.#isFolderSynced || syncFolder(dirname(this.#absolutePath()))]);
    if (file === this.#held.file) this.#isFolderSynced = true;
  }

  #absolutePath(): string {
    return resolve(this.#workingDir, this.path);
  }

  #open(): AppendFile {
    makePrivateFolder(dirname(this.#absolutePath()));
    while (!this.#held.file) {
      try {
        this.#held.file = new AppendFile(this.#absolutePath(), this.#nextPath !== undefined);
      } catch (error) {
        if (!this.#nextPath || codeOf(error) !== "EEXIST") throw error;
        this.path = this.#nextPath();
      }
    }
    this.#nextPath = undefined;
    this.#isFolderSynced = false;
    return this.#held.file;
  }

  /** Writes to a deleted file succeed, so only a look at the path can tell. */
  #sizeIfInPlace(): number | undefined {
    const size = this.#held.file?.sizeAtPath();
    if (size !== undefined || !this.#held.file) return size;
    this.#letGo(false);
    const message = `${this.path} was deleted or moved while in use; later events go to a new file of that name`;
    this.#report(new TraceError("file_replaced", message));
    return undefined;
  }

  #letGo(isInPlace: boolean): void {
    const { file } = this.#held;
    const synced = (isInPlace ? this.#syncOpenFile() : Promise.resolve(file?.sync())).then(
      () => isInPlace,
      (error: unknown) => this.#fail(error),
    );
    this.#earlierFiles = Promise.all([this.#earlierFiles, synced]).then((results) => results.every(Boolean));
    this.#held.file = undefined;
    file?.close();
  }

  /** Every write tries again, but a fault that has not cleared is reported only once. */
  #fail(cause: unknown): false {
    const fault = codeOf(cause) ?? messageOf(cause);
    if (fault !== this.#standingFault) {
      this.#standingFault = fault;
      this.#report(new TraceError("write_failed", `cannot write ${this.path}: ${messageOf(cause)}`, { cause }));
    }
    return false;
  }
}
