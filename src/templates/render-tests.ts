import { relative } from "node:path";
import { counted, paint, safeLines, safeText } from "@haia-trace/kit";
import type { Difference } from "./expected.js";
import type { TestResult } from "./tests.js";

const MARKS = { passed: ["green", "✔"], failed: ["red", "✘"], updated: ["yellow", "✎"] } as const;

export function renderTests(results: readonly TestResult[]): string[] {
  const countOf = (wanted: TestResult["status"]): number => results.filter(({ status }) => status === wanted).length;
  const updated =
    countOf("updated") > 0 ? `, ${countOf("updated")} written. Read what was written before you commit it.` : "";
  return [
    ...results.flatMap(renderTest),
    `${counted(results.length, "test")} run, ${countOf("failed")} failed${updated}`,
  ];
}

function renderTest({ path, status, receipts, differences, problems, warnings }: TestResult): string[] {
  const [colour, mark] = MARKS[status];
  const count = problems.length > 0 ? "" : paint("dim", `  ${counted(receipts, "receipt")}`);
  const subjects = differences.map(({ operation, template }) =>
    safeText(template ? `${operation} (${template})` : operation),
  );
  return [
    `${paint(colour, mark)} ${safeText(relative(".", path), Infinity)}${count}`,
    ...[...problems, ...warnings].map((line) => `  ${safeLines(line)}`),
    ...differences.flatMap((difference, at) => [
      ...(subjects[at] === subjects[at - 1] ? [] : [`  ${subjects[at]}`]),
      ...renderDifference(difference).map((line) => `    ${safeText(line, 2000)}`),
    ]),
  ];
}

function renderDifference({ key, expected, actual }: Difference): string[] {
  if (key === undefined) return [actual ? "has a receipt, and none was expected" : "was expected, and has no receipt"];
  if (key !== "movements") return [`${key}: expected ${valueText(expected)}, got ${valueText(actual)}`];
  const listed = (movements: unknown): string[] => (movements as object[]).map((one) => `  ${valueText(one)}`);
  return ["movements: expected", ...listed(expected), "got", ...listed(actual)];
}

function valueText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value ?? "none");
  const stated = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{ ${stated.map(([key, item]) => `${key}: ${item}`).join(", ")} }`;
}
