import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CommandError } from "@haia-trace/kit";
import type { Hook } from "@oclif/core";

const LOCAL_PATH = /^(?:file:|\.{1,2}(?:[\\/]|$)|[\\/]|[a-z]:[\\/])|^[^:]*\.(?:tgz|tar\.gz)$/i;

/** oclif reads `./pack.tgz` as a GitHub name and resolves `file:./pack` against its own data folder. */
const hook: Hook.Preparse = async ({ argv, config, options }) => {
  if ((options.context as { id?: string } | undefined)?.id !== "plugins:install") return argv;
  const installed = await installedSources(config.dataDir);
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

async function installedSources(dataDir: string): Promise<string[]> {
  const manifest = join(dataDir, "package.json");
  if (!existsSync(manifest)) return [];
  const plugins: { url?: string }[] = JSON.parse(await readFile(manifest, "utf8")).oclif?.plugins ?? [];
  return plugins.flatMap(({ url }) => url ?? []);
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

/** oclif swallows a hook's error unless it carries an exit status of oclif's own. */
function refusal(message: string, suggestion: string): CommandError {
  return Object.assign(new CommandError(message, { suggestion }), { oclif: { exit: 1 } });
}
