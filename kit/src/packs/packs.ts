import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import type { Vocabulary } from "@haia-trace/book/packs";
import { chosenBy, describeProblem, listOf, matching, messageOf, objectOf } from "@haia-trace/core/internal";
import { CommandError } from "../errors.js";
import { readVocabulary } from "./read-vocabulary.js";

/** A package, and what it declares under `haiaTrace`. */
export interface PackLocation {
  name: string;
  root: string;
  declared: unknown;
}

export interface Pack {
  name: string;
  templateFiles: string[];
  vocabularies: Vocabulary[];
  samplesDir?: string;
}

export interface BrokenPack {
  pack: string;
  problem: string;
}

const relativePath = matching(/\S/, "a path");
const declaration = objectOf(
  {},
  {
    templates: relativePath,
    vocabulary: chosenBy((value) => (Array.isArray(value) ? listOf(relativePath) : relativePath)),
    samples: relativePath,
  },
);

/** Reads what each plugin declares under `haiaTrace`. No plugin code runs. */
export function loadPacks(locations: readonly PackLocation[]): { packs: Pack[]; broken: BrokenPack[] } {
  const packs: Pack[] = [];
  const broken: BrokenPack[] = [];
  for (const location of locations) {
    try {
      const { vocabularyFiles, ...files } = filesOfPack(location);
      packs.push({
        name: location.name,
        ...files,
        vocabularies: vocabularyFiles.map((path) => readVocabulary(location.name, path)),
      });
    } catch (error) {
      broken.push({ pack: location.name, problem: messageOf(error) });
    }
  }
  return { packs, broken };
}

/** The pack of the package in a folder, which need not be installed. */
export function packAt(root: string): PackLocation & { isInstallable: boolean } {
  const { name, version, oclif, haiaTrace } = JSON.parse(
    readFileSync(join(root, "package.json"), "utf8").replace(/^\uFEFF/, ""),
  );
  return { name: name ?? basename(root), root, declared: haiaTrace, isInstallable: Boolean(name && version && oclif) };
}

export function filesOfPack({
  root,
  declared,
}: PackLocation): Pick<Pack, "templateFiles" | "samplesDir"> & { vocabularyFiles: string[] } {
  const problems = declaration(declared, ["haiaTrace"]).map(describeProblem);
  if (problems.length > 0) throw new CommandError(`package.json: ${problems.join("; ")}`);
  const pathsOf = (key: string): string[] =>
    [(declared as Record<string, string | string[]>)[key] ?? []].flat().map((relative) => {
      const path = resolve(root, relative);
      if (!existsSync(path)) throw new CommandError(`haiaTrace.${key} names ${path}, which does not exist`);
      return path;
    });
  return {
    templateFiles: pathsOf("templates").flatMap(listTemplateFiles),
    vocabularyFiles: pathsOf("vocabulary"),
    samplesDir: pathsOf("samples")[0],
  };
}

export function listTemplateFiles(dir: string): string[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir)
    .filter((name) => !name.startsWith(".") && [".yaml", ".yml"].includes(extname(name).toLowerCase()))
    .sort()
    .map((name) => join(dir, name));
}

export function describeBrokenPack({ pack, problem }: BrokenPack): string {
  return `the pack ${pack} is broken: ${problem}\nFix it, or run \`haia-trace plugins uninstall ${pack}\`.`;
}
