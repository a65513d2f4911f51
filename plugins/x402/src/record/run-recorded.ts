import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import { isatty } from "node:tty";
import { codeOf } from "@haia-trace/core/adapter";
import { createRunEventWriter } from "@haia-trace/core/file";
import { CommandError } from "@haia-trace/kit";

export interface Recorded {
  /** Absent if nothing was recorded. */
  path?: string;
  status: number;
  /** The signal that ended the program, if one did. */
  signal: NodeJS.Signals | null;
}

const PASSED_ON: NodeJS.Signals[] = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

/** Runs a command to its end, with every Node process in it recording to one new run. */
export async function runRecorded([command = "", ...args]: string[], eventsDir: string): Promise<Recorded> {
  const path = startRun(eventsDir);
  const preload = new URL(`preload.js?run=${encodeURIComponent(resolve(path))}`, import.meta.url);
  const env = { ...process.env, NODE_OPTIONS: `--import=${preload} ${process.env.NODE_OPTIONS ?? ""}`.trim() };
  const child = spawn(command, args, { stdio: "inherit", env });
  const stopPassing = passSignalsTo(child);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
    const status = code ?? 128 + (signal ? constants.signals[signal] : 0);
    return { path: keepIfUsed(path), status, signal };
  } catch (error) {
    keepIfUsed(path);
    const isMissing = codeOf(error) === "ENOENT";
    // The statuses that a shell gives.
    throw new CommandError(`cannot run ${command}: ${isMissing ? "no such command" : codeOf(error)}`, {
      exit: isMissing ? 127 : 126,
    });
  } finally {
    stopPassing();
  }
}

/** A program that pays unrecorded is worse than one that does not start. */
function startRun(eventsDir: string): string {
  let fault: Error | undefined;
  const writer = createRunEventWriter(eventsDir, { onError: (error) => (fault ??= error) });
  writer.close();
  if (fault) throw new CommandError(fault.message, { suggestion: "Give --dir a folder that can be written." });
  return writer.path;
}

/** An empty run would hide the latest real one from `build`. */
function keepIfUsed(path: string): string | undefined {
  if (statSync(path, { throwIfNoEntry: false })?.size) return path;
  rmSync(path, { force: true });
  return undefined;
}

function passSignalsTo(child: ChildProcess): () => void {
  // A terminal signals the child itself, and many programs take a second Ctrl-C for "stop at once".
  const isOnTerminal = [0, 1, 2].some(isatty);
  const pass = (signal: NodeJS.Signals): void => {
    if (!(isOnTerminal && FROM_KEYBOARD.includes(signal))) child.kill(signal);
  };
  for (const signal of PASSED_ON) process.on(signal, pass);
  return () => {
    for (const signal of PASSED_ON) process.off(signal, pass);
  };
}
