import { readdirSync, readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, join, relative, sep } from "node:path";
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

const namesIn = (list: string) => list.split(",").flatMap((name) => /^\s*(?:type\s+)?(\w+)/.exec(name)?.[1] ?? []);

/** The names, types included, that a built entry point offers. */
function namesExportedBy(file: string): string[] {
  const text = readFileSync(file.replace(/\.js$/, ".d.ts"), "utf8");
  return [
    ...Array.from(text.matchAll(/^export (?:type )?\{([^}]*)\}/gm), ([, list]) => namesIn(list)).flat(),
    ...Array.from(text.matchAll(/^export (?:declare |abstract )*\w+ (\w+)/gm), ([, name]) => name),
    ...Array.from(text.matchAll(/^export (?:type )?\* from "(.*)"/gm), ([, from]) =>
      namesExportedBy(createRequire(file).resolve(from)),
    ).flat(),
  ];
}

/** A folder stands for all that is in it, and a file beside folders for itself. Gives one cycle among siblings, if any. */
function cycleIn(folder: string) {
  const edges = new Map<string, Map<string, string>>();
  for (const file of sourcesIn(folder)) {
    for (const name of importsOf(file).filter((name) => name.startsWith("."))) {
      const paths = [file, join(dirname(file), name.replace(/\.js$/, ".ts"))].map((path) =>
        relative(ROOT, path).split(sep),
      );
      const fork = paths[0].findIndex((step, at) => step !== paths[1][at]);
      const [from, to] = paths.map((steps) => steps.slice(0, fork + 1).join("/"));
      edges.set(from, (edges.get(from) ?? new Map()).set(to, `${paths[0].join("/")} imports ${name}`));
    }
  }
  for (const start of [...edges.keys()].filter((node) => !node.endsWith(".ts"))) {
    const routes = new Map([[start, []]]);
    for (const [node, route] of routes) {
      for (const [next, cause] of edges.get(node) ?? []) {
        if (next === start) return [...route, cause].join("; ");
        if (!routes.has(next)) routes.set(next, [...route, cause]);
      }
    }
  }
  return undefined;
}

describe("imports", () => {
  const [CORE, BOOK, KIT] = ["core", "book", "kit"].map((name) => `@haia-trace/${name}`);

  it("core has no dependencies, the book knows only core, and kit only those two", () => {
    expect(packagesImportedBy("core").filter((name) => !isBuiltin(name))).to.eql([]);
    expect(manifestOf("core")).not.to.have.property("dependencies");
    expect(packagesImportedBy("book").filter((name) => isOurs(name) || name.startsWith("@oclif/"))).to.eql([CORE]);
    expect(packagesImportedBy("kit").filter(isOurs)).to.have.members([CORE, BOOK]);
  });

  it("no plugin imports the host or another plugin", () => {
    for (const plugin of PLUGINS)
      expect([CORE, BOOK, KIT]).to.include.members(packagesImportedBy(plugin).filter(isOurs));
  });

  it("the host imports no plugin, but to hand its adapter to apps", () => {
    const host = sourcesIn("").filter((file) => !file.includes(join("src", "library")));
    expect(packagesImportedBy("", host).filter(isOurs)).to.have.members([CORE, BOOK, KIT]);
  });

  it("the shipped plugins use only what a stranger's can import", () => {
    const entries = ["", "/file", "/cp", "/adapter", "/book", "/kit", "/kit/rpc", "/kit/runs"];
    const offered = new Set(entries.flatMap((entry) => namesExportedBy(resolve(`haia-trace${entry}`))));
    const NAMED = /(?:\{([^{}]*)\}|\* as \w+|\*)(?: from | = await import\()"((?:@haia-trace|@oclif)\/[^"]*)"/g;
    const uses = PLUGINS.flatMap(sourcesIn).flatMap((file) =>
      Array.from(readFileSync(file, "utf8").matchAll(NAMED), ([, list, from]) =>
        (list ? namesIn(list) : ["*"]).map((name) => ({ name, from, file: relative(ROOT, file) })),
      ).flat(),
    );
    expect(uses).to.have.length.above(100);
    const unfair = uses.filter(({ name, from }) => !offered.has(name) || from.endsWith("/internal"));
    expect(unfair.map(({ name, from, file }) => `${file}: ${name} from ${from}`).join("\n")).to.equal("");
  });

  for (const folder of ["", "core", "book", "kit", ...PLUGINS]) {
    it(`${folder || "the host"} has no cycle between folders`, () => {
      const cycle = cycleIn(folder);
      expect(cycle, cycle).to.equal(undefined);
    });
  }

  it("every package that is imported is declared by the root", () => {
    const imported = ["", "book", "kit", ...PLUGINS].flatMap((folder) => packagesImportedBy(folder));
    expect(manifestOf("").dependencies).to.include.keys(...new Set(imported.filter((name) => !isBuiltin(name))));
  });

  for (const entry of [
    "haia-trace",
    "haia-trace/adapter",
    "haia-trace/cp",
    "haia-trace/x402",
    "haia-trace/circle",
    "haia-trace/axorum",
  ]) {
    it(`${entry} loads neither oclif nor node:*`, () => {
      expect(reachedFrom(entry).filter((name) => isBuiltin(name) || name.startsWith("@oclif/"))).to.eql([]);
    });
  }

  it("haia-trace/file is seen to load node:fs", () => {
    expect(reachedFrom("haia-trace/file")).to.include("node:fs");
  });
});
