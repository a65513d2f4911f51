import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { TraceError, type TraceEvent } from "@haia-trace/core";
import { createFileEventWriter, makePrivateFolder } from "@haia-trace/core/file";

export interface RunFile {
  /** Resolves once the event would survive a power cut. */
  write(event: TraceEvent): Promise<void>;
  close(): void;
}

/** Opens a run to go on with, or starts it. */
export async function openRunFile(path: string): Promise<RunFile> {
  await settle(path);
  let fault: Error | undefined;
  const writer = createFileEventWriter(path, (error) => {
    fault = error;
  });
  const sync = groupSyncs(writer.sync);
  async function write(event: TraceEvent): Promise<void> {
    if (writer.write(event) && (await sync())) return;
    throw fault ?? new TraceError("write_failed", `cannot write ${path}`);
  }
  return { write, close: writer.close };
}

/** A killed listener may have left events unsynced, and their redeliveries will be acknowledged with no new write. */
async function settle(path: string): Promise<void> {
  makePrivateFolder(dirname(path));
  const file = await open(path, "a", 0o600);
  try {
    const { size } = await file.stat();
    if (size > 0) await file.datasync();
  } finally {
    await file.close();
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
