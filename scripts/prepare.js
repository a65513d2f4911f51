// npm runs this after an install in the checkout, before a pack, and in its temporary clone of a git URL.
import { lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build, hasCompiler, installDependencies, ROOT } from "./workspace.js";

if (!hasCompiler()) installDependencies();
build();
if (process.env.npm_config_global === "true" && /[\\/]git-clone[^\\/]*[\\/]?$/.test(ROOT)) replaceGlobalLink();

/** `npm i -g git+…` leaks `--global` into the clone, which links the global folder to a clone about to be deleted. */
function replaceGlobalLink() {
  const modules = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const link = join(process.env.npm_config_global_prefix ?? "", modules, "haia-trace");
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(link) !== realpathSync(ROOT)) return;
  rmSync(link);
  mkdirSync(link);
}
