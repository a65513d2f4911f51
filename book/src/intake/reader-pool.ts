import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Rules } from "../judge/rules.js";
import { type ReadStretch, readStretch, type StretchTask } from "./stretch.js";

type Reply = { read: ReadStretch; parts: string } | undefined;

/** Below this, starting a thread costs more than it saves. */
const FEWEST_SHARED_BYTES = 8 * 1024 * 1024;
/** The main thread writes to the database, and cannot keep up with more. */
const MOST_THREADS = 2;
const TASKS_AHEAD = 4;

/** Reads stretches on other threads while this one stores them. */
export class ReaderPool {
  #threads: ReaderThread[] = [];
  #rules: Rules | undefined;

  /** Gives each task with its result, in order. */
  async *read<Task extends StretchTask>(
    tasks: Iterable<Task>,
    bytes: number,
    rules: Rules,
  ): AsyncGenerator<[Task, ReadStretch], void> {
    if (this.#rules !== rules) await this.close();
    if (bytes >= FEWEST_SHARED_BYTES && !this.#rules) {
      this.#rules = rules;
      this.#threads = Array.from(
        { length: Math.min(MOST_THREADS, availableParallelism() - 1) },
        () => new ReaderThread(rules),
      );
    }
    const ahead: [Task, Promise<Reply>][] = [];
    const next = async (): Promise<[Task, ReadStretch]> => {
      const [task, sent] = ahead.shift() as (typeof ahead)[0];
      const reply = await sent;
      if (reply) reply.read.batch.parts = JSON.parse(reply.parts);
      return [task, reply?.read ?? readStretch(task, rules)];
    };
    try {
      let count = 0;
      for (const task of tasks) {
        // The pause lets progress be drawn and signals be heard.
        ahead.push([task, this.#threads[count++ % this.#threads.length]?.send(task) ?? setImmediate(undefined)]);
        if (ahead.length > TASKS_AHEAD) yield await next();
      }
      while (ahead.length > 0) yield await next();
    } finally {
      // The caller may close the file that these are reading.
      await Promise.all(ahead.map(([, sent]) => sent));
    }
  }

  async close(): Promise<void> {
    this.#rules = undefined;
    await Promise.all(this.#threads.splice(0).map((thread) => thread.stop()));
  }
}

/** It answers in the order that it was asked. If it dies, its tasks go back to the main thread. */
class ReaderThread {
  readonly #worker: Worker;
  readonly #waiting: ((reply: Reply) => void)[] = [];
  #isGone = false;

  constructor(rules: Rules) {
    this.#worker = new Worker(new URL("worker.js", import.meta.url), {
      workerData: rules.source,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 48 },
    });
    this.#worker.on("message", (reply: Reply) => this.#waiting.shift()?.(reply));
    this.#worker.on("error", () => {});
    this.#worker.on("exit", () => {
      this.#isGone = true;
      for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    });
  }

  send(task: StretchTask): Promise<Reply> | undefined {
    if (this.#isGone) return undefined;
    this.#worker.postMessage(task);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}
