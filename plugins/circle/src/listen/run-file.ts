import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { decodeEventLine, TraceError, type TraceEvent } from "@haia-trace/core";
import { createFileEventWriter, linesOf, makePrivateFolder, readRunBlocks } from "@haia-trace/core/file";
import { createMemoryDedupeStore, type DedupeStore } from "../webhook/dedupe.js";

export interface RunFile {
  /** Knows the latest events that the run already holds. */
  dedupe: DedupeStore;
  /** Resolves once the event would survive a power cut. */
  write(event: TraceEvent): Promise<void>;
  close(): void;
}

/** Start-up stays quick however long the run is. `build` counts an older event once if it comes again. */
const RECALLED_BYTES = 16 * 1024 * 1024;

/** Opens a run to go on with, or starts it. */
export async function openRunFile(path: string): Promise<RunFile> {
  const dedupe = createMemoryDedupeStore();
  for (const id of latestEventIds(path, await settledSize(path))) dedupe.firstSeen(id);

  let fault: Error | undefined;
  const writer = createFileEventWriter(path, (error) => {
    fault = error;
  });
  const sync = groupSyncs(writer.sync);
  async function write(event: TraceEvent): Promise<void> {
    if (writer.write(event) && (await sync())) return;
    throw fault ?? new TraceError("write_failed", `cannot write ${path}`);
  }
  return { dedupe, write, close: writer.close };
}

/** A killed listener may have left events unsynced, and their redeliveries will be acknowledged with no new write. */
async function settledSize(path: string): Promise<number> {
  makePrivateFolder(dirname(path));
  const file = await open(path, "a", 0o600);
  try {
    const { size } = await file.stat();
    if (size > 0) await file.datasync();
    return size;
  } finally {
    await file.close();
  }
}

function* latestEventIds(path: string, size: number): Generator<string, void> {
  for (const block of readRunBlocks(path, Math.max(0, size - RECALLED_BYTES), size)) {
    for (const { text } of linesOf(block)) {
      try {
        yield decodeEventLine(text).event_id;
      } catch {
        // A torn line holds no event, so its redelivery must be written. `build` reports the line.
      }
    }
  }
}

/** Callers that arrive during a sync share the next one, since the one under way may not cover their writes. */
export function groupSyncs(sync: () => Promise<boolean>): () => Promise<boolean> {
  let current: Promise<boolean> | undefined;
  let next: Promise<boolean> | undefined;
  const start = (): Promise<boolean> => {
    current = sync().finally(() => {
      current = undefined;
    });
    return current;
  };
  return () => {
    if (next || !current) return next ?? start();
    next = current.then((succeeded) => {
      next = undefined;
      // The system reports a lost page once, and that page may have held the lines written meanwhile.
      return succeeded && start();
    });
    return next;
  };
}
