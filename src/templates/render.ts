import type { Vocabulary } from "@haia-trace/book/packs";
import { alignColumns, counted, paint, safeLines, safeText } from "@haia-trace/kit";
import type { BrokenPack } from "@haia-trace/kit/packs";
import { formatProblem } from "@haia-trace/kit/yaml";
import { separated } from "../receipts/terminal.js";
import type { ListedTemplate } from "./listing.js";
import type { Validation } from "./validate.js";

const STATUS_NOTES = {
  invalid: "invalid: see `haia-trace template validate`",
  overridden: "overridden by the project's template of this name",
  conflict: "refused: another template claims this name",
};

export function renderTemplateList(templates: readonly ListedTemplate[]): string[] {
  const rows = templates.map(({ name, version, pack, description = "", automatic, status }) => [
    safeText(name),
    version === undefined ? "" : `v${version}`,
    safeText(pack ?? "project"),
    status === "ok"
      ? safeText(`${description}${automatic ? "" : " (only with --template)"}`.trim())
      : paint("yellow", STATUS_NOTES[status]),
  ]);
  return alignColumns([["NAME", "VERSION", "FROM", "DESCRIPTION"].map((heading) => paint("dim", heading)), ...rows]);
}

export function renderValidations(validations: readonly Validation[], brokenPacks: readonly BrokenPack[]): string[] {
  const invalid = validations.filter(({ valid }) => !valid).length;
  const packs = brokenPacks.length > 0 ? `; ${counted(brokenPacks.length, "pack")} broken` : "";
  return [
    ...brokenPacks.flatMap(({ pack, problem }) => [
      `${paint("red", "✘")} ${safeText(pack)}`,
      safeLines(problem).replace(/^/gm, "  "),
    ]),
    ...validations.flatMap(({ name, valid, problems }) => [
      `${valid ? paint("green", "✔") : paint("red", "✘")} ${safeText(name)}`,
      ...problems.map((problem) => `  ${safeText(formatProblem(problem), 1000)}`),
    ]),
    `${counted(validations.length, "template")} checked, ${invalid} invalid${packs}`,
  ];
}

export function renderVocabularies(vocabularies: readonly Vocabulary[], withFields: boolean): string[] {
  return separated(
    vocabularies.map(({ pack, events }) => [
      paint("bold", safeText(pack)),
      ...events.flatMap(({ type, roles, meaning, fields }) => [
        `  ${paint("cyan", safeText(type))}${roles.length > 0 ? paint("dim", `  ${safeText(roles.join(", "))}`) : ""}`,
        `    ${safeText(meaning, 400)}`,
        ...(withFields && fields.length > 0
          ? [paint("dim", `    Fields: ${safeText(fields.join(", "), Infinity)}`)]
          : []),
      ]),
    ]),
  );
}
