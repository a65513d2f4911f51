import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { BIN, type CliOptions, cleanEnv, outcomeOf } from "./cli.js";
import { ROOT, tempDir } from "./folders.js";

/** The fenced blocks of one language on a page, such as `codeBlocks("docs/library.md", "js")`. */
export function codeBlocks(page: string, language: string) {
  const blocks = [...readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w*)\n([\s\S]*?)^```$/gm)];
  const found = blocks.filter(([, fence]) => fence === language).map(([, , code]) => code);
  expect(found, `${language} blocks in ${page}`).not.to.be.empty;
  return found;
}

/** A folder in which `haia-trace` is installed, as a package and as a command, beside the project's dependencies. */
export function appDir(files: Record<string, string | Uint8Array> = {}) {
  const outer = tempDir();
  symlinkSync(join(ROOT, "node_modules"), join(outer, "node_modules"));
  const dir = join(outer, "app");
  mkdirSync(join(dir, "node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, join(dir, "node_modules/haia-trace"));
  symlinkSync(BIN, join(dir, "node_modules/.bin/haia-trace"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(dir, name, ".."), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

let examples = 0;

/** Runs JavaScript or TypeScript as a module of an app made by `appDir`. It must succeed. */
export function runExample(code: string, { cwd = appDir(), env }: CliOptions = {}) {
  const file = `example-${examples++}.mts`;
  writeFileSync(join(cwd, file), code);
  return succeed(process.execPath, ["--import=tsx", file], cwd, env);
}

/** Runs shell commands in an app made by `appDir`. Each must succeed. */
export function runShell(commands: string, { cwd = appDir(), env }: CliOptions = {}) {
  const PATH = [join(cwd, "node_modules/.bin"), process.env.PATH].join(delimiter);
  return succeed("bash", ["-e", "-o", "pipefail", "-c", commands], cwd, { PATH, ...env });
}

async function succeed(program: string, args: string[], cwd: string, env?: Record<string, string>) {
  const outcome = await outcomeOf(spawn(program, args, { cwd, env: cleanEnv(env) }));
  expect(outcome.status, outcome.stderr).to.equal(0);
  return outcome;
}
