import { fork } from "node:child_process";
import { once } from "node:events";
import { installedPacks, safeText } from "@haia-trace/kit";
import { Catalog } from "@haia-trace/kit/packs";
import type { Hook, Interfaces } from "@oclif/core";
import { refusal } from "../plugins/refusal.js";

const LONGEST_LOAD_SECONDS = 60;
const MOST_PROBLEMS = 10;

/** oclif does not tell `afterInstall` which plugin is the new one. */
let earlier = new Set<Interfaces.Plugin>();

export const beforeInstall: Hook<"plugins:preinstall"> = async ({ config }) => {
  earlier = new Set(config.plugins.values());
  // oclif warns of each broken command twice, with a stack. The refusal below says it once.
  process.removeAllListeners("warning");
};

/** Takes a plugin out again if its pack or its code cannot load. */
export const afterInstall: Hook<"plugins:postinstall"> = async ({ config }) => {
  const plugin = config.getPluginsList().find((candidate) => !earlier.has(candidate));
  if (!plugin) return;
  const hasCode = plugin.pjson.oclif.commands ?? plugin.pjson.oclif.hooks;
  const problems = [
    ...packProblems(config, plugin.name),
    ...(hasCode ? await trialLoad(plugin.root, config.dataDir) : []),
  ];
  if (problems.length === 0) return;
  await config.runCommand("plugins:uninstall", [plugin.name]);
  const causes = problems
    .flatMap((problem) => problem.split("\n"))
    .slice(0, MOST_PROBLEMS)
    .map((problem) => `\n  ${safeText(problem, 1000)}`);
  throw refusal(
    `${plugin.name} cannot load, so it is not installed:${causes.join("")}`,
    "Fix it and install it again.",
  );
};

function packProblems(config: Interfaces.Config, name: string): string[] {
  const catalog = new Catalog(installedPacks(config));
  const isOwn = ({ pack }: { pack?: string }): boolean => pack === name;
  const failures = catalog.loadAll().failures.filter(({ entry }) => catalog.claimants(entry.name).some(isOwn));
  return [...catalog.broken.filter(isOwn).map(({ problem }) => problem), ...failures.map(({ error }) => error.message)];
}

/** In a process of its own, since this one may have imported an earlier version of the same files. */
async function trialLoad(root: string, dataDir: string): Promise<string[]> {
  const child = fork(new URL("../plugins/trial-load.js", import.meta.url), [root, dataDir], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    timeout: LONGEST_LOAD_SECONDS * 1000,
    killSignal: "SIGKILL",
  });
  let problems: string[] | undefined;
  child.on("message", (message: string[]) => {
    problems = message;
  });
  const [status] = await once(child, "close");
  const ending = child.killed
    ? `took over ${LONGEST_LOAD_SECONDS} seconds`
    : `ended the process, with status ${status}`;
  return problems ?? [`loading it ${ending}`];
}
