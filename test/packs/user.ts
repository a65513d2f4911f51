import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cleanEnv, cli, cliJson } from "../support/cli.js";
import { ROOT, tempDir } from "../support/folders.js";

/** A user with no plugins and no registry, beside a copy of the example pack. */
export function user(files = {}) {
  const cwd = tempDir(files);
  cpSync(join(ROOT, "examples/shop-pack"), join(cwd, "shop-pack"), { recursive: true });
  const env = { HOME: tempDir(), npm_config_offline: "true", npm_config_update_notifier: "false" };
  const options = { cwd, env };
  return {
    cwd,
    env,
    run: (...args: string[]) => cli(args, options),
    json: (...args: string[]) => cliJson(args, options),
    shell: (command: string) => execFileSync("sh", ["-ec", command], { cwd, env: cleanEnv(env), stdio: "pipe" }),
    async install(source: string) {
      const { status, stderr } = await cli(["plugins", "install", source], options);
      expect(status, stderr).to.equal(0);
    },
  };
}
