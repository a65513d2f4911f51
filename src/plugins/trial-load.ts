// A program: loads every command and hook of the plugin in a folder, and tells its parent what failed.
// It leaves a manifest of the commands, which spares every later start from importing them.
import { realpathSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { messageOf } from "@haia-trace/core/errors";
import { ModuleLoader, Plugin, settings } from "@oclif/core";
import { lendHost, MANIFEST } from "./host-config.js";

async function problemsOf(root: string, dataDir: string): Promise<string[]> {
  const plugin = new Plugin({ root, respectNoCacheDefault: true });
  await plugin.load();
  const problems: string[] = [];
  const noting = (part: string) => (error: unknown) => problems.push(`${part}: ${causeOf(error)}`);

  const { commands } = plugin.pjson.oclif;
  if (commands && plugin.commandIDs.length === 0) {
    problems.push(`oclif.commands names ${JSON.stringify(commands)}, which holds no command. Was it built and packed?`);
  }
  for (const id of plugin.commandIDs) {
    await plugin.findCommand(id, { must: true }).catch(noting(`the command ${id.replaceAll(":", " ")}`));
  }
  for (const [name, hooks] of Object.entries(plugin.hooks)) {
    for (const { target } of hooks) await ModuleLoader.load(plugin, target).catch(noting(`the hook ${name}`));
  }
  // A folder is installed as a link to the author's own, where a manifest would go stale.
  const isOurCopy = realpathSync(root).startsWith(realpathSync(dataDir) + sep);
  if (commands && isOurCopy && !plugin.hasManifest)
    writeFileSync(join(root, MANIFEST), JSON.stringify(plugin.manifest));
  return problems;
}

function causeOf(error: unknown): string {
  const cause = (messageOf(error).split("\n")[0] as string).replace(
    /^\[MODULE_NOT_FOUND\] .*? failed to load .*?: /,
    "",
  );
  // Only `import` is lent the host.
  return cause.startsWith("Cannot find module 'haia-trace") ? `${cause}; use import, in an ES module` : cause;
}

settings.enableAutoTranspile = false;
lendHost();
const [root = "", dataDir = ""] = process.argv.slice(2);
const problems = await problemsOf(root, dataDir).catch((error) => [messageOf(error)]);
// The plugin may have started a timer or a server as it loaded.
process.send?.(problems, () => process.exit());
