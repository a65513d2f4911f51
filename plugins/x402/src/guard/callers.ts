import { hostname } from "node:os";
import { codeOf } from "@haia-trace/core/adapter";

/**
 * A call that is at work on a purchase, as other processes find it in the book. No payment rests on whether it is
 * alive: that only tells `in_flight` from `outcome_unknown`, and frees what a dead call had set aside.
 */
export interface Caller {
  id: string;
  host: string;
  pid: number;
  /** When another machine takes it for dead, in epoch milliseconds. */
  until: number;
}

const LEASE_MS = 120_000;
const ownCalls = new Set<string>();

/** Runs the work as a live call. `stamp` gives the caller with a new lease. */
export async function asCaller<Result>(work: (stamp: () => Caller) => Promise<Result>): Promise<Result> {
  const id = crypto.randomUUID();
  ownCalls.add(id);
  try {
    return await work(() => ({ id, host: hostname(), pid: process.pid, until: Date.now() + LEASE_MS }));
  } finally {
    ownCalls.delete(id);
  }
}

export function isAlive({ id, host, pid, until }: Caller): boolean {
  if (host !== hostname()) return Date.now() < until;
  return pid === process.pid ? ownCalls.has(id) : Date.now() < until && isRunning(pid);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
