import { readFileSync } from "node:fs";
import { findTemplateProblems, type Problem } from "@haia-trace/core/internal";
import { Ajv, type ValidateFunction } from "ajv";

export const SCHEMA_URL: URL = new URL("../../templates/template.schema.json", import.meta.url);

/** Takes about 80 ms, which is why `build` relies on core's validator alone. */
export function compileSchema(): ValidateFunction {
  return new Ajv({ allErrors: true, allowUnionTypes: true }).compile(JSON.parse(readFileSync(SCHEMA_URL, "utf8")));
}

/** A template must pass both core's validator and the published schema. Where both object, core's words are clearer. */
export function createShapeChecker(): (value: unknown) => Problem[] {
  const validate = compileSchema();
  return (value) => {
    const problems = findTemplateProblems(value);
    if (problems.length > 0 || validate(value)) return problems;
    return (validate.errors ?? []).map(({ instancePath, message }) => ({
      path: instancePath.split("/").slice(1),
      message: message ?? "does not fit the schema",
    }));
  };
}
