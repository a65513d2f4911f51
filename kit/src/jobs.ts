import type { Book } from "@haia-trace/book";

/** Work that `serve` repeats. Of several replicas, one runs it at a time. */
export interface Job {
  name: string;
  everySeconds: number;
  /** What it throws becomes a finding, so the message must hold no secret. It stops early when `signal` aborts. */
  run(book: Book, signal: AbortSignal): Promise<void>;
}

/** A plugin gives `serve` its jobs by returning them from the oclif hook of this name. */
export const JOBS_HOOK = "serve_jobs";

export type JobsHook = () => Job[] | Promise<Job[]>;
