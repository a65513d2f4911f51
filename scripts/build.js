// Compiles every package and bundles the report page.
// To spare start-up the work, it also parses the packs and writes the command manifests.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { BUILD_STAMP, PACKAGES, ROOT, runNode } from "./workspace.js";

const PAGE_SOURCE = join(ROOT, "src/page/browser");
const PAGE_BUNDLE = join(ROOT, "dist/page/bundle");

rmSync(PAGE_BUNDLE, { recursive: true, force: true });
// tsc leaves the output of a deleted source behind, and oclif would list it as a command.
for (const folder of PACKAGES) {
  const dist = join(folder, "dist");
  const outputs = existsSync(dist) ? readdirSync(dist, { recursive: true }).filter((name) => name.endsWith(".js")) : [];
  const isOrphan = (name) => !existsSync(join(folder, "src", name.replace(/\.js$/, ".ts")));
  if (outputs.some(isOrphan)) rmSync(dist, { recursive: true });
}
runNode([join(ROOT, "node_modules/typescript/bin/tsc"), "-b", ROOT, PAGE_SOURCE]);

buildSync({
  entryPoints: ["main.ts", "styles/page.css"].map((name) => ({ in: join(PAGE_SOURCE, name), out: "page" })),
  outdir: PAGE_BUNDLE,
  alias: { "@haia-trace/kit/errors": join(PAGE_SOURCE, "kit-errors.ts") },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  logLevel: "warning",
});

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
