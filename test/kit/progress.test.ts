import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { cleanEnv } from "../support/cli.js";
import { ROOT } from "../support/folders.js";

const [HIDE_CURSOR, SHOW_CURSOR] = ["\u001b[?25l", "\u001b[?25h"];

/** Work that is interrupted under a spinner, inside another clean-up, as in `build`. */
const INTERRUPTED = `
  import { withCleanUp, withProgress } from "@haia-trace/kit";
  Object.assign(process.stderr, { isTTY: true, columns: 80 });
  const work = () => new Promise(() => setInterval(() => process.kill(process.pid, "SIGINT"), 200));
  await withCleanUp(() => withProgress("Working", work), () => console.log("cleaned"));`;

describe("the spinner", () => {
  it("gives the cursor back after Ctrl-C", async () => {
    const child = spawn(process.execPath, ["--input-type=module", "--eval", INTERRUPTED], {
      cwd: ROOT,
      env: cleanEnv(),
    });
    const [stdout, stderr, [, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    expect([stdout, signal]).to.eql(["cleaned\n", "SIGINT"]);
    expect(stderr).to.include(HIDE_CURSOR);
    expect(stderr.slice(stderr.lastIndexOf(HIDE_CURSOR))).to.include(SHOW_CURSOR);
  });
});
