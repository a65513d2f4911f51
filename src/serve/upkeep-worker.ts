// The thread that follows the trace folder, runs the plugins' jobs and sends alerts.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "@haia-trace/core/errors";
import { openBookWith } from "@haia-trace/kit/book";
import { HostConfig } from "../plugins/host-config.js";
import { createAnnouncer } from "./alerts/announce.js";
import { createEndpoint } from "./alerts/endpoint.js";
import { createFollower } from "./follow.js";
import { loadJobs, runJobIfDue } from "./jobs.js";
import { logFault } from "./log.js";
import { createCourier } from "./outbox.js";
import type { UpkeepSettings } from "./upkeep.js";

const LOOK_MS = 1000;
const SLOWEST_ALERT_LOOK_MS = 10_000;

const { bookOptions, cliRoot, alerts }: UpkeepSettings = workerData;
const stop = new AbortController();
setMaxListeners(0, stop.signal);
parentPort?.once("message", () => stop.abort());
// A promise that a plugin left behind must not end the other work.
process.on("unhandledRejection", (error) => logFault(`a job left an error behind: ${messageOf(error)}`));

async function repeat(what: string, everyMs: number, work: () => Promise<void>): Promise<void> {
  while (!stop.signal.aborted) {
    await work().catch((error) => logFault(`could not ${what}: ${messageOf(error)}`));
    await sleep(everyMs, undefined, { signal: stop.signal }).catch(() => {});
  }
}

async function runJobs(): Promise<void> {
  const config = await HostConfig.open(cliRoot);
  config.lendHostForJobs();
  const jobs = await loadJobs(config);
  await Promise.all(jobs.map((job) => repeat(`run ${job.name}`, LOOK_MS, () => runJobIfDue(book, job, stop.signal))));
}

async function sendAlerts(): Promise<void> {
  if (!alerts) return;
  const lookMs = Math.min(Math.max(alerts.graceMs / 10, LOOK_MS), SLOWEST_ALERT_LOOK_MS);
  await Promise.all([
    repeat("look for findings", lookMs, createAnnouncer(book, alerts.graceMs)),
    repeat("send alerts", LOOK_MS / 2, createCourier(book.database, createEndpoint(alerts), stop.signal)),
  ]);
}

const book = await openBookWith(bookOptions);
await Promise.all([repeat("take in the trace folder", LOOK_MS, createFollower(book)), runJobs(), sendAlerts()]);
await book.close();
// Ends only this thread, whatever timers and sockets a plugin left open.
process.exit();
