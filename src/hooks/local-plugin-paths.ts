import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Hook } from "@oclif/core";
import { lendHost, userPlugins } from "../plugins/host-config.js";
import { refusal } from "../plugins/refusal.js";

const LOCAL_PATH = /^(?:file:|\.{1,2}(?:[\\/]|$)|[\\/]|[a-z]:[\\/])|^[^:]*\.(?:tgz|tar\.gz)$/i;

/** oclif reads `./pack.tgz` as a GitHub name and resolves `file:./pack` against its own data folder. */
const hook: Hook.Preparse = async ({ argv, config, options }) => {
  const id = (options.context as { id?: string } | undefined)?.id;
  // Both load the new plugin, and `link` has no hook of its own.
  if (id === "plugins:install" || id === "plugins:link") lendHost();
  if (id !== "plugins:install") return argv;
  const installed = userPlugins(config.dataDir).flatMap(({ url }) => url ?? []);
  return argv.map((argument) => {
    const source = LOCAL_PATH.test(argument) ? `file:${existingPath(argument)}` : argument;
    refuseIfMistakenForAnother(source, installed);
    installed.push(source);
    return source;
  });
};

export default hook;

function existingPath(argument: string): string {
  const path = argument.startsWith("file://") ? fileURLToPath(argument) : resolve(argument.replace(/^file:/, ""));
  if (!existsSync(path)) throw refusal(`there is no plugin at ${path}`, "Check the path.");
  return path;
}

/**
 * oclif finds what it has just installed by comparing sources loosely: any two local git URLs match, and so do two
 * paths that end alike. The second plugin would be registered under the first one's name and never load.
 */
function refuseIfMistakenForAnother(source: string, installed: readonly string[]): void {
  const kindOf = (url: string): string | undefined => {
    if (url.startsWith("git+file:")) return "git";
    return url.startsWith("file:") ? `file:${basename(url)}` : undefined;
  };
  const twin = installed.find((other) => other !== source && kindOf(other) && kindOf(other) === kindOf(source));
  if (!twin) return;
  throw refusal(
    `${source} cannot be told apart from the plugin installed from ${twin}`,
    "Uninstall that one first, or run `npm pack` in this one's folder and install the tarball.",
  );
}
