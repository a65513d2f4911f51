// Compiles every package, and writes the command manifests that spare oclif from importing each command at start-up.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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

const { Plugin, settings } = await import("@oclif/core");
settings.enableAutoTranspile = false;
for (const root of PACKAGES) {
  if (!existsSync(join(root, "dist/commands"))) continue;
  const plugin = new Plugin({ root, ignoreManifest: true, errorOnManifestCreate: true, respectNoCacheDefault: true });
  await plugin.load();
  writeFileSync(join(root, "oclif.manifest.json"), JSON.stringify(plugin.manifest));
}
writeFileSync(BUILD_STAMP, "");
