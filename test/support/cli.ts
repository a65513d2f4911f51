import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { ROOT, tempDir } from "./folders.js";

export const BIN = join(ROOT, "bin/run.js");

export interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string | Uint8Array;
}

const home = tempDir();

/** An environment with none of the developer's settings or installed plugins. */
export function cleanEnv(extra: Record<string, string> = {}) {
  return { PATH: process.env.PATH ?? "", HOME: home, ...extra };
}

export function spawnCli(args: string[], { cwd = home, env }: CliOptions = {}) {
  return spawn(process.execPath, [BIN, ...args], { cwd, env: cleanEnv(env) });
}

export async function outcomeOf(child: ReturnType<typeof spawnCli>, input?: string | Uint8Array) {
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  expect(stderr, "a stack trace or a bug report").not.to.match(/^\s+at .*:\d+:\d+|This is a bug/m);
  return { status, stdout, stderr };
}

/** Runs the built binary to its end. */
export function cli(args: string[], options: CliOptions = {}) {
  return outcomeOf(spawnCli(args, options), options.input);
}

/** Runs a command that must succeed, with `--json`, and parses its answer. */
export async function cliJson(args: string[], options: CliOptions = {}) {
  const { status, stdout, stderr } = await cli([...args, "--json"], options);
  expect(status, stderr).to.equal(0);
  return JSON.parse(stdout);
}
