// These scripts are JavaScript because they run before the compiler is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const plugins = readdirSync(join(ROOT, "plugins"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
export const PACKAGES = ["", "core", "book", "kit", ...plugins.map(({ name }) => `plugins/${name}`)].map((folder) =>
  join(ROOT, folder),
);
export const BUILD_STAMP = join(ROOT, "node_modules/.haia-trace-built");

/** Output goes to stderr, so that `npm start -- … --json` prints the answer alone. */
export function runNode(args) {
  const { status } = spawnSync(process.execPath, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

export function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function hasCompiler() {
  return existsSync(join(ROOT, "node_modules/typescript/package.json"));
}

/** The flags undo what an outer `npm install -g` or `--omit=dev` leaves in the environment. */
export function installDependencies() {
  const flags = ["--global=false", "--location=project", "--prefix", ROOT, "--ignore-scripts", "--include=dev"];
  runNode([process.env.npm_execpath, "ci", ...flags, "--dry-run=false", "--no-audit", "--no-fund"]);
}

export function build() {
  runNode([join(ROOT, "scripts/build.js")]);
}
