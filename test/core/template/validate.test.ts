import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv } from "ajv";
import { expect } from "chai";
import fc from "fast-check";
import { assertOperationTemplate, TraceError } from "haia-trace";
import { anyTemplate, SEED } from "../../support/arbitraries.js";

const stage = { id: "s", required: true, match: [{ event: "a.b" }] };
const valid = { template: "t", version: 1, stages: [stage] };

function problemsOf(value: unknown) {
  try {
    assertOperationTemplate(value);
    return [];
  } catch (error) {
    expect(error).to.be.instanceOf(TraceError);
    return error.message.split("\n").slice(error.message.includes("\n") ? 1 : 0);
  }
}

function pathsIn(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, child]) => pathsIn(child, [...path, key]))];
}

describe("assertOperationTemplate", () => {
  it("returns a valid template as it is", () => {
    expect(assertOperationTemplate(valid)).to.equal(valid);
  });

  it("names the source and every problem, with the nearest spelling", () => {
    const wrong = {
      ...valid,
      exception: [],
      stages: [{ ...stage, required: "yes", match: [{ event: "a.b", rol: "x" }] }],
    };
    expect(() => assertOperationTemplate(wrong, "t.yaml"))
      .to.throw(/^t\.yaml: invalid template/)
      .with.property("code", "invalid_template");
    expect(problemsOf(wrong).map((line) => line.trim())).to.have.members([
      "stages[0].required: must be true or false",
      'stages[0].match[0]: unknown key "rol"; did you mean "role"?',
      'unknown key "exception"; did you mean "exceptions"?',
    ]);
  });

  it("refuses an id used twice, and a rule that names no check", () => {
    expect(problemsOf({ ...valid, stages: [stage, stage] })[0]).to.contain('"s" is used twice');
    const money = { states: [{ state: "paid", holds: ["onec"] }] };
    const checks = [{ id: "once", once: { event: "a.b" } }];
    expect(problemsOf({ ...valid, checks, money })[0]).to.contain('did you mean "once"?');
  });

  it("gives a clear error for any JSON", () => {
    const clearError = fc.property(fc.jsonValue(), (value) => problemsOf(value).length > 0);
    fc.assert(clearError, SEED);
  });
});

describe("the published JSON Schema", () => {
  const path = createRequire(import.meta.url).resolve("haia-trace/template.schema.json");
  const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(readFileSync(path, "utf8")));
  const keys =
    `template version description applies_to stages exceptions checks money id required match event role where
    field resolved_by same at_most balance covered per consecutive part_of once before value limit in out first then within_seconds sum minus only constant states
    state verified when when_all unless holds broken amount payee payment_id next_steps paid explanation typo a..b
    global_ids copies apart_by direction is movements from or_later payer reference repeats served finding while next_step text
    required_if not max spelt_as`.split(/\s+/);
  const scalars = [
    "",
    " ",
    " a",
    "a\nb",
    "a b",
    "a.*",
    "*",
    "a.*.b",
    "a..b",
    "paid",
    "one",
    "out",
    "None",
    "1.5",
    "1e3",
    "-2",
    1,
    -1,
    1.5,
    2 ** 53,
  ];
  const structures = [
    [],
    {},
    ["a"],
    [[]],
    { event: "a" },
    [{ event: "a" }],
    [{ event: "a", field: "b" }],
    { paid: "x" },
  ];
  const edit = fc.record({
    place: fc.nat(),
    key: fc.option(fc.constantFrom(...keys), { freq: 2 }),
    value: fc.constantFrom(undefined, null, true, ...scalars, ...structures),
  });

  it("accepts the templates that core accepts, and no others", () => {
    const verdicts = { true: 0, false: 0 };
    const agree = fc.property(anyTemplate, fc.array(edit, { maxLength: 2 }), (template, edits) => {
      const root = { template: structuredClone(template) };
      for (const { place, key, value } of edits) {
        const paths = pathsIn(root).slice(1);
        const steps = [...paths[place % paths.length], ...(key ? [key] : [])];
        const parent = steps.slice(0, -1).reduce((node, step) => node[step], root);
        if (typeof parent === "object" && parent !== null) parent[steps.at(-1)] = structuredClone(value);
      }
      const edited = JSON.parse(JSON.stringify(root)).template;
      // JSON Schema cannot state these two rules, nor that a regular expression is well formed.
      const problems = problemsOf(edited).filter((line) => !/is used twice|no check has the id/.test(line));
      fc.pre(!edited?.global_ids?.includes?.("*"));
      verdicts[problems.length === 0]++;
      expect(fitsSchema(edited), `${JSON.stringify(edited)}\n${problems}`).to.equal(problems.length === 0);
    });
    fc.assert(agree, { ...SEED, numRuns: 4000 });
    expect(Math.min(verdicts.true, verdicts.false)).to.be.above(1000);
  });
});
