import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "haia-trace-test-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A new folder holding the given files. It is removed when the tests end. */
export function tempDir(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(scratch, "t-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** Every file below a folder, with its text. */
export function filesIn(dir: string) {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  const files = names.filter((name) => statSync(join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(dir, name), "utf8")]));
}
