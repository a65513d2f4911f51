// Installs and builds whatever is missing or out of date, so that a fresh clone needs no other step.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { BUILD_STAMP, build, hasCompiler, installDependencies, modifiedAt, PACKAGES, ROOT } from "./workspace.js";

const installedAt = modifiedAt(join(ROOT, "node_modules/.package-lock.json"));
// npm writes the two lockfiles moments apart.
if (!hasCompiler() || modifiedAt(join(ROOT, "package-lock.json")) > installedAt + 5000) installDependencies();

const builtAt = modifiedAt(BUILD_STAMP);
const isStale = (folder) => {
  const sources = readdirSync(join(folder, "src"), { recursive: true }).map((name) => join("src", name));
  const inputs = ["package.json", "src", ...sources].map((name) => join(folder, name));
  return !existsSync(join(folder, "dist")) || inputs.some((path) => modifiedAt(path) > builtAt);
};
if (PACKAGES.some(isStale)) build();
