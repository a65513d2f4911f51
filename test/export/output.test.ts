import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { writeOutput } from "../../dist/export/output.js";
import { BIN, cleanEnv, outcomeOf } from "../support/cli.js";
import { filesIn, ROOT, tempDir } from "../support/folders.js";
import { order, shopWith } from "./shop.js";

/** Signals itself part-way through a long answer, and says how it ended. */
async function interrupted(signal: string, out: string) {
  const script = `
    import { writeOutput } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist/export/output.js")))};
    function* pieces() {
      for (let piece = 0; piece < 200; piece++) {
        if (piece === 3) process.kill(process.pid, "${signal}");
        yield "x".repeat(300_000);
      }
    }
    await writeOutput(pieces(), ${JSON.stringify(out)});`;
  const [, ending] = await once(spawn(process.execPath, ["--input-type=module", "--eval", script]), "close");
  return ending;
}

describe("--out", () => {
  it("writes a private file, through a link or into a pipe", async () => {
    const dir = tempDir({ real: "old" });
    symlinkSync("real", join(dir, "link"));
    await writeOutput(["a", "b"], join(dir, "link"));
    expect(lstatSync(join(dir, "link")).isSymbolicLink()).to.equal(true);
    expect(readFileSync(join(dir, "real"), "utf8")).to.equal("ab");
    expect(statSync(join(dir, "real")).mode & 0o777).to.equal(0o600);

    execFileSync("mkfifo", [join(dir, "pipe")]);
    const [read] = await Promise.all([readFile(join(dir, "pipe"), "utf8"), writeOutput(["c"], join(dir, "pipe"))]);
    expect(read).to.equal("c");
  });

  it("keeps the old file after kill -9", async () => {
    const dir = tempDir({ out: "old" });
    expect(await interrupted("SIGKILL", join(dir, "out"))).to.equal("SIGKILL");
    expect(readFileSync(join(dir, "out"), "utf8")).to.equal("old");
    expect(readdirSync(dir).filter((name) => !name.startsWith("."))).to.eql(["out"]);
  });

  it("leaves no draft after Ctrl-C", async () => {
    const dir = tempDir({ out: "old" });
    expect(await interrupted("SIGINT", join(dir, "out"))).to.equal("SIGINT");
    expect(filesIn(dir)).to.eql({ out: "old" });
  });

  describe("with no room to write", () => {
    let cwd: string;
    const shell = (script: string) =>
      outcomeOf(spawn("sh", ["-c", script, process.execPath, BIN], { cwd, env: cleanEnv() }));
    before(async () => {
      ({ cwd } = shopWith([..."abcde"].map((id) => order(id, { payee: "x".repeat(300_000) })).join(""), {
        "out/file": "old",
      }));
      await shell('exec "$0" "$1" report');
    });

    // The limit leaves room for the book's own small working files.
    for (const args of ["csv --out out/file", "markdown --out out/file", "bundle --out out/file", "json --out out"]) {
      it(`--format ${args} fails, and leaves what was there`, async () => {
        const { status, stderr } = await shell(`ulimit -f 128; exec "$0" "$1" receipt export --format ${args}`);
        expect(status).to.equal(1);
        expect(stderr).to.include("EFBIG");
        expect(filesIn(join(cwd, "out"))).to.eql({ file: "old" });
      });
    }

    it("fails when stdout is a full disk", async function () {
      if (!existsSync("/dev/full")) this.skip();
      const { status, stderr } = await shell('exec "$0" "$1" receipt export --format csv > /dev/full');
      expect(status).to.equal(1);
      expect(stderr).to.include("Free some disk space");
    });
  });
});
