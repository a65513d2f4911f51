import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const BIN: string = fileURLToPath(new URL("../bin/run.js", import.meta.url));
export const FLOOR: string = fileURLToPath(new URL("floor.js", import.meta.url));
const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));

export interface Timing {
  ms: number;
  peakMb?: number;
}

export interface Row {
  work: string;
  measured: Timing;
  baselineName: string;
  baseline: Timing;
}

export interface Bench {
  /** Numbers of events to try. */
  sizes: readonly number[];
  /** A folder that is removed when the bench ends. */
  scratch: string;
  report(row: Row): void;
  reportSize(work: string, bytes: number, baselineName: string, baselineBytes: number): void;
}

/** Each file in suites/ exports one of these as `run`. */
export type Suite = (bench: Bench) => Promise<void>;

/** Runs `node ...args` to its end, with its answer thrown away. */
export function timeNode(args: readonly string[], env: Record<string, string> = {}): Timing {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ["--require", PEAK_MEMORY, ...args], {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`node ${args.join(" ")} exited with ${status}: ${output[2]}`);
  return { ms, peakMb: Number(output[3]) / 1024 };
}

export async function timeCall(work: () => unknown): Promise<Timing> {
  const start = performance.now();
  await work();
  return { ms: performance.now() - start };
}

type Measure = () => Timing | Promise<Timing>;

/** The medians of the work and its baseline, taken in turn so that both meet the same noise. */
export async function compare(
  rounds: number,
  measure: Measure,
  measureBaseline: Measure,
): Promise<Pick<Row, "measured" | "baseline">> {
  const [measured, baseline]: [Timing[], Timing[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    baseline.push(await measureBaseline());
    measured.push(await measure());
  }
  return { measured: median(measured), baseline: median(baseline) };
}

function median(timings: Timing[]): Timing {
  return timings.sort((left, right) => left.ms - right.ms)[Math.floor(timings.length / 2)] as Timing;
}
