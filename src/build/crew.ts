import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { spareBlocks } from "../store/byte-sink.js";
import { type AssembleTask, assembleOperations, type Emit } from "./assemble.js";
import { type Scanned, type ScanTask, scanStretch } from "./scan.js";
import type { Setup } from "./setup.js";
import { SourceFiles, totalBytes } from "./sources.js";
import type { Tally } from "./tally.js";
import type { Assembled, Reply, Request } from "./worker.js";

/** Below this, starting threads costs more than they save. */
const SMALLEST_SHARED_RUN = 8 * 1024 * 1024;
/** Each takes about 40 MB. */
const MOST_WORKERS = 2;
const TASKS_AHEAD = 6;
const WORKER_LIMITS = { maxYoungGenerationSizeMb: 24 };

/** Does the tasks of one run, on worker threads if it is large, and gives their results in order. */
export class Crew {
  readonly setup: Setup;
  readonly files: SourceFiles;
  readonly #hands: Hand[];

  constructor(setup: Setup) {
    this.setup = setup;
    this.files = new SourceFiles(setup.sources);
    const isShared = totalBytes(setup.sources) >= SMALLEST_SHARED_RUN && availableParallelism() > 1;
    this.#hands = Array.from({ length: isShared ? MOST_WORKERS : 0 }, () => new Hand(setup));
  }

  async *scan(tasks: Iterable<ScanTask>): AsyncGenerator<[ScanTask, Scanned], void> {
    for await (const [task, reply] of this.#inOrder(tasks)) {
      yield [task, (reply as Scanned | undefined) ?? scanStretch(task, this.setup)];
    }
  }

  async *assemble(tasks: Iterable<AssembleTask>, emit: Emit): AsyncGenerator<[AssembleTask, Tally], void> {
    for await (const [task, reply] of this.#inOrder(tasks)) {
      const assembled = reply as Assembled | undefined;
      for (const piece of assembled?.pieces ?? []) emit(piece);
      yield [task, assembled?.tally ?? assembleOperations(task, this.setup, this.files, emit)];
    }
  }

  async dismiss(): Promise<void> {
    this.files.close();
    await Promise.all(this.#hands.map((hand) => hand.dismiss()));
  }

  /** Gives each task with a worker's reply, or with none if this thread must do it. */
  async *#inOrder<Task extends Request["task"]>(tasks: Iterable<Task>): AsyncGenerator<[Task, Reply], void> {
    const ahead: Promise<[Task, Reply]>[] = [];
    for (const task of tasks) {
      ahead.push(this.#offer(task).then((reply) => [task, reply]));
      if (ahead.length > (this.#hands.length > 0 ? TASKS_AHEAD : 0)) yield await (ahead.shift() as (typeof ahead)[0]);
    }
    for (const result of ahead) yield await result;
  }

  #offer(task: Request["task"]): Promise<Reply> {
    const [idlest] = this.#hands.toSorted((left, right) => left.load - right.load);
    // A worker would have to hold all of a huge operation's output. The pause lets progress be drawn and signals heard.
    return !idlest || (task.kind === "assemble" && task.isHuge) ? setImmediate(undefined) : idlest.send(task);
  }
}

/** A worker thread, which answers in the order that it was asked. If it dies, its tasks go back to the main thread. */
class Hand {
  readonly #worker: Worker;
  readonly #waiting: ((reply: Reply) => void)[] = [];
  #isGone = false;

  constructor(setup: Setup) {
    this.#worker = new Worker(new URL("worker.js", import.meta.url), {
      workerData: setup,
      resourceLimits: WORKER_LIMITS,
    });
    this.#worker.on("message", (reply: Reply) => this.#waiting.shift()?.(reply));
    this.#worker.on("error", () => {});
    this.#worker.on("exit", () => {
      this.#isGone = true;
      for (const resolve of this.#waiting.splice(0)) resolve(undefined);
    });
  }

  get load(): number {
    return this.#waiting.length;
  }

  send(task: Request["task"]): Promise<Reply> {
    if (this.#isGone) return setImmediate(undefined);
    const spare = spareBlocks.splice(0);
    this.#worker.postMessage({ task, spare } satisfies Request, spare);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async dismiss(): Promise<void> {
    await this.#worker.terminate();
  }
}
