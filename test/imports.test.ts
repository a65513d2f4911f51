import { readdirSync, readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join, relative } from "node:path";
import { expect } from "chai";
import { ROOT } from "./support/folders.js";

const { resolve } = createRequire(import.meta.url);
const PLUGINS = readdirSync(join(ROOT, "plugins")).map((name) => `plugins/${name}`);
const manifestOf = (folder: string) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));

// Anchored to a statement's start, since a message may quote an import.
const IMPORT = /(?:^(?:import|export|\})[^"'`\n]*\bfrom |^import |\bimport\(\s*)"([^"\s]+)"/gm;

function importsOf(file: string) {
  return Array.from(readFileSync(file, "utf8").matchAll(IMPORT), ([, name]) => name);
}

function sourcesIn(folder: string) {
  const names = readdirSync(join(ROOT, folder, "src"), { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".ts")).map((name) => join(ROOT, folder, "src", name));
}

/** The packages that some files import. A relative path that leaves the folder is given as it is. */
function packagesImportedBy(folder: string, files = sourcesIn(folder)) {
  const isInside = (file, name) => !relative(join(ROOT, folder, "src"), join(dirname(file), name)).startsWith("..");
  const names = files.flatMap((file) =>
    importsOf(file).filter((name) => !name.startsWith(".") || !isInside(file, name)),
  );
  return [...new Set(names.map((name) => (name.startsWith(".") ? name : /^(?:@[^/]+\/)?[^/]+/.exec(name)[0])))];
}

/** Every outside module that loading one of our built entry points loads. */
function reachedFrom(entry: string) {
  const files = new Set([resolve(entry)]);
  const outside = new Set<string>();
  for (const file of files) {
    for (const name of importsOf(file)) {
      if (name.startsWith(".")) files.add(join(dirname(file), name));
      else if (name.startsWith("@haia-trace/")) files.add(resolve(name));
      else outside.add(name);
    }
  }
  expect(files.size).to.be.above(2);
  return [...outside];
}

const isOurs = (name: string) => /^(?:\.|@haia-trace\/|haia-trace$)/.test(name);

describe("imports", () => {
  it("core has no dependencies, and kit knows only core", () => {
    expect(packagesImportedBy("core").filter((name) => !isBuiltin(name))).to.eql([]);
    expect(manifestOf("core")).not.to.have.property("dependencies");
    expect(packagesImportedBy("kit").filter(isOurs)).to.eql(["@haia-trace/core"]);
  });

  it("no plugin imports the host or another plugin", () => {
    for (const plugin of PLUGINS)
      expect(["@haia-trace/core", "@haia-trace/kit"]).to.include.members(packagesImportedBy(plugin).filter(isOurs));
  });

  it("the host imports no plugin, but to hand its adapter to apps", () => {
    const host = sourcesIn("").filter((file) => !file.includes(join("src", "library")));
    expect(packagesImportedBy("", host).filter(isOurs)).to.have.members(["@haia-trace/core", "@haia-trace/kit"]);
  });

  it("every package that is imported is declared by the root", () => {
    const imported = ["", "kit", ...PLUGINS].flatMap((folder) => packagesImportedBy(folder));
    expect(manifestOf("").dependencies).to.include.keys(...new Set(imported.filter((name) => !isBuiltin(name))));
  });

  for (const entry of ["haia-trace", "haia-trace/cp", "haia-trace/x402", "haia-trace/circle", "haia-trace/axorum"]) {
    it(`${entry} loads neither oclif nor node:*`, () => {
      expect(reachedFrom(entry).filter((name) => isBuiltin(name) || name.startsWith("@oclif/"))).to.eql([]);
    });
  }

  it("haia-trace/file is seen to load node:fs", () => {
    expect(reachedFrom("haia-trace/file")).to.include("node:fs");
  });
});
