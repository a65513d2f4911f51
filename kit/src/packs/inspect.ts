import type { Vocabulary } from "@haia-trace/book/packs";
import type { OperationTemplate } from "@haia-trace/core";
import { describeProblem, findTemplateProblems, type Problem } from "@haia-trace/core/internal";
import { type LocatedProblem, readYamlFile } from "../yaml.js";
import { findPlaceholderProblems } from "./placeholder-problems.js";
import { findVocabularyProblems } from "./vocabulary-problems.js";

export interface Inspection {
  /** Undefined if there are problems. */
  template?: OperationTemplate;
  text: string;
  problems: LocatedProblem[];
}

/** Reads a template file and finds everything wrong with it, in the order of the file. */
export function inspectTemplate(
  path: string,
  vocabularies: readonly Vocabulary[],
  findShapeProblems: (value: unknown) => Problem[] = findTemplateProblems,
): Inspection {
  const { value, text, problems: syntaxProblems, locate } = readYamlFile(path, ["version", "within_seconds"]);
  if (syntaxProblems.length > 0) return { text, problems: syntaxProblems };
  const problems = [
    ...findShapeProblems(value),
    ...findVocabularyProblems(value, vocabularies),
    ...findPlaceholderProblems(value),
  ]
    .map((problem) => locate(problem, describeProblem(problem)))
    .sort((left, right) => left.line - right.line || left.column - right.column);
  return { template: problems.length === 0 ? (value as OperationTemplate) : undefined, text, problems };
}
