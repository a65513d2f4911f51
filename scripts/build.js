// Compiles every package. To spare start-up the work, it also parses the packs and writes the command manifests.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD_STAMP, PACKAGES, ROOT, runNode } from "./workspace.js";

// tsc leaves the output of a deleted source behind, and oclif would list it as a command.
for (const folder of PACKAGES) {
  const dist = join(folder, "dist");
  const outputs = existsSync(dist) ? readdirSync(dist, { recursive: true }).filter((name) => name.endsWith(".js")) : [];
  const isOrphan = (name) => !existsSync(join(folder, "src", name.replace(/\.js$/, ".ts")));
  if (outputs.some(isOrphan)) rmSync(dist, { recursive: true });
}
runNode([join(ROOT, "node_modules/typescript/bin/tsc"), "-b"]);

const { PARSED_AHEAD, parseYamlText } = await import("@haia-trace/kit/yaml");
const packFiles = PACKAGES.flatMap((folder) =>
  [folder, join(folder, "templates")]
    .filter(existsSync)
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name))),
);
const parsed = packFiles
  .filter((path) => path.endsWith(".yaml"))
  .map((path) => parseYamlText(readFileSync(path, "utf8"), path));
const valid = parsed.filter(({ problems }) => problems.length === 0);
writeFileSync(PARSED_AHEAD, JSON.stringify(valid.map(({ text, value }) => [text, value])));

const { Plugin, settings } = await import("@oclif/core");
settings.enableAutoTranspile = false;
for (const root of PACKAGES) {
  if (!existsSync(join(root, "dist/commands"))) continue;
  const plugin = new Plugin({ root, ignoreManifest: true, errorOnManifestCreate: true, respectNoCacheDefault: true });
  await plugin.load();
  writeFileSync(join(root, "oclif.manifest.json"), JSON.stringify(plugin.manifest));
}
writeFileSync(BUILD_STAMP, "");
