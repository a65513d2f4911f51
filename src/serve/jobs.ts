import type { Book } from "@haia-trace/book";
import { messageOf } from "@haia-trace/core/errors";
import { JOBS_HOOK, type Job, safeText } from "@haia-trace/kit";
import type { Config } from "@oclif/core";
import { JOB_LEASE_PREFIX, takeTurn } from "./leases.js";
import { logFault } from "./log.js";

const LONGEST_TURN_MINUTES = 60;

/** A plugin whose hook fails gets a job that fails in the same words, so that it becomes a finding too. */
export async function loadJobs(config: Config): Promise<Job[]> {
  const { successes, failures } = await config.runHook(JOBS_HOOK, {}, undefined, true);
  const failing = (plugin: string, error: unknown): Job => ({
    name: plugin,
    everySeconds: 60,
    run: () => Promise.reject(error),
  });
  return [
    ...successes.flatMap(({ plugin, result = [] }) =>
      Array.isArray(result) && result.every(isJob)
        ? result
        : failing(plugin.name, new Error(`its ${JOBS_HOOK} hook must return a list of { name, everySeconds, run }`)),
    ),
    ...failures.map(({ plugin, error }) => failing(plugin.name, error)),
  ];
}

function isJob(job: Partial<Job> | undefined): job is Job {
  const seconds = job?.everySeconds ?? 0;
  return typeof job?.name === "string" && Number.isFinite(seconds) && seconds > 0 && typeof job.run === "function";
}

/** Runs a job if it is due and no other replica has it, and opens or closes its finding. */
export function runJobIfDue(book: Book, job: Job, stopping: AbortSignal): Promise<void> {
  return takeTurn(book.database, JOB_LEASE_PREFIX + job.name, async (leaseLost) => {
    const abort = new AbortController();
    const interrupt = (): void => abort.abort();
    for (const signal of [stopping, leaseLost]) signal.addEventListener("abort", interrupt);
    const overdue = setTimeout(() => {
      interrupt();
      setJobFault(book, job, `it did not end within ${LONGEST_TURN_MINUTES} minutes`).catch(() => {});
    }, LONGEST_TURN_MINUTES * 60_000);

    let fault: string | undefined;
    try {
      if (stopping.aborted) interrupt();
      else await job.run(book, abort.signal);
    } catch (error) {
      fault = safeText(messageOf(error), 500);
    } finally {
      clearTimeout(overdue);
      stopping.removeEventListener("abort", interrupt);
    }
    // An interrupted turn shows neither that the job works nor that it fails.
    if (abort.signal.aborted) return { restMs: 0, succeeded: false };
    await setJobFault(book, job, fault);
    return { restMs: Math.round(job.everySeconds * 1000), succeeded: fault === undefined };
  });
}

function setJobFault(book: Book, { name }: Job, fault: string | undefined): Promise<void> {
  if (fault === undefined) return book.write((writer) => writer.setTrouble("job_failed", name));
  const detail = `The job ${name} failed: ${fault}`;
  logFault(detail);
  const next_step = "Fix the cause. The job is tried again by itself, and this closes when it succeeds.";
  return book.write((writer) => writer.setTrouble("job_failed", name, { reason: name, detail, next_step }));
}
