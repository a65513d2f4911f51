import { readFileSync } from "node:fs";
import { register } from "node:module";
import { join } from "node:path";
import { JOBS_HOOK } from "@haia-trace/kit/jobs";
import { type Command, Config, settings } from "@oclif/core";

interface UserPlugin {
  name: string;
  /** Where it was installed from, if not from a registry. */
  url?: string;
  /** Set by `plugins link`. */
  root?: string;
}

/** oclif reads this in place of importing a plugin's commands at every start. */
export const MANIFEST = "oclif.manifest.json";

/**
 * Lends the host to the user's plugins before their code is imported. That starts a thread and slows every later
 * import, so it is done only for a run that may reach such code.
 */
export class HostConfig extends Config {
  static async open(root: string): Promise<HostConfig> {
    // Looking for TypeScript sources to run costs start-up time, and we ship none.
    settings.enableAutoTranspile = false;
    const config = new HostConfig({ root });
    await config.load();
    return config;
  }

  override loadPluginsAndCommands(options?: { force: boolean }): Promise<void> {
    if (userPlugins(this.dataDir).some((plugin) => runsAtStart(plugin, this.dataDir))) lendHost();
    return super.loadPluginsAndCommands(options);
  }

  lendHostFor(command: Command.Loadable | undefined): void {
    if (command && command.pluginType !== "core") lendHost();
  }

  /** Each thread resolves its own imports, so this is called in the one that runs the jobs. */
  lendHostForJobs(): void {
    if (this.getPluginsList().some(({ type, hooks }) => type !== "core" && hooks[JOBS_HOOK])) lendHost();
  }
}

let isLent = false;

/** From now on, `import "haia-trace/…"` gives this copy, wherever the importing file is. */
export function lendHost(): void {
  if (!isLent) register("./resolve-host.js", import.meta.url);
  isLent = true;
}

export function userPlugins(dataDir: string): UserPlugin[] {
  const plugins = jsonAt(join(dataDir, "package.json")).oclif?.plugins;
  return Array.isArray(plugins) ? plugins : [];
}

function runsAtStart({ name, root }: UserPlugin, dataDir: string): boolean {
  const folder = root ?? join(dataDir, "node_modules", String(name));
  const { version, oclif } = jsonAt(join(folder, "package.json"));
  const { commands, hooks, plugins } = oclif ?? {};
  const hasOtherHooks = Object.keys(hooks ?? {}).some((hook) => hook !== JOBS_HOOK);
  return Boolean(plugins || hasOtherHooks || (commands && jsonAt(join(folder, MANIFEST)).version !== version));
}

function jsonAt(path: string): { version?: string; oclif?: Record<string, unknown> } {
  try {
    return JSON.parse(readFileSync(path, "utf8")) ?? {};
  } catch {
    // oclif reads the same file next, and reports what is wrong with it.
    return {};
  }
}
