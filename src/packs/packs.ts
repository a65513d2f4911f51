import { existsSync, readdirSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import {
  chosenBy,
  compareText,
  describeProblem,
  listOf,
  matching,
  messageOf,
  objectOf,
} from "@haia-trace/core/internal";
import { CommandError } from "@haia-trace/kit";
import type { Interfaces } from "@oclif/core";
import { readVocabulary } from "./read-vocabulary.js";
import type { Vocabulary } from "./vocabulary.js";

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
export function loadPacks(config: Interfaces.Config): { packs: Pack[]; broken: BrokenPack[] } {
  const packs: Pack[] = [];
  const broken: BrokenPack[] = [];
  // oclif's order varies from run to run.
  for (const plugin of config.getPluginsList().sort((left, right) => compareText(left.name, right.name))) {
    if (plugin.pjson.haiaTrace === undefined) continue;
    try {
      packs.push(readPack(plugin));
    } catch (error) {
      broken.push({ pack: plugin.name, problem: messageOf(error) });
    }
  }
  return { packs, broken };
}

function readPack({ name, root, pjson }: Interfaces.Plugin): Pack {
  const problems = declaration(pjson.haiaTrace, ["haiaTrace"]).map(describeProblem);
  if (problems.length > 0) throw new CommandError(`package.json: ${problems.join("; ")}`);
  const declared = (key: string): string[] =>
    [pjson.haiaTrace[key] ?? []].flat().map((relative: string) => {
      const path = resolve(root, relative);
      if (!existsSync(path)) throw new CommandError(`haiaTrace.${key} names ${path}, which does not exist`);
      return path;
    });
  return {
    name,
    templateFiles: declared("templates").flatMap(listTemplateFiles),
    vocabularies: declared("vocabulary").map((path) => readVocabulary(name, path)),
    samplesDir: declared("samples")[0],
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
