import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cli } from "../support/cli.js";
import { event, ndjson } from "../support/events.js";
import { ROOT } from "../support/folders.js";
import { project } from "../support/projects.js";

const PACKS = [
  ...readdirSync(join(ROOT, "plugins")).map((name) => `plugins/${name}`),
  "examples/shop-pack",
  "examples/card-plugin",
];
const [TEMPLATE, RUN, EXPECTED] = [
  "templates/card-charge.yaml",
  "samples/card-charge.ndjson",
  "samples/card-charge.expected.yaml",
];

/** A copy of the example plugin, in `p`, with some text replaced. */
function edited(edits: Record<string, [string | RegExp, string][]> = {}) {
  const author = project();
  cpSync(join(ROOT, "examples/card-plugin"), join(author.cwd, "p"), { recursive: true });
  for (const [name, replacements] of Object.entries(edits)) {
    const path = join(author.cwd, "p", name);
    writeFileSync(
      path,
      replacements.reduce((text, [from, to]) => text.replace(from, to), readFileSync(path, "utf8")),
    );
  }
  return author;
}

describe("the shipped and example packs", () => {
  for (const command of ["validate", "test"]) {
    it(`pass template ${command}`, async () => {
      const { status, stdout } = await cli(["template", command, ...PACKS], { cwd: ROOT });
      expect(status, stdout).to.equal(0);
      expect(stdout.match(/✔/g)).to.have.length.above(9);
    });
  }
});

describe("template validate, on a pack that is not installed", () => {
  it("checks each payload path against the pack's own vocabulary", async () => {
    const { run } = edited({
      [TEMPLATE]: [
        [
          "payee: merchant, reference: charge",
          "payer: curency, payee: merchnt, reference: chrge, verified: { notise: x }",
        ],
        ["from: paid,", "from: paid, same: charje,"],
        [
          "  - card.charge.declined",
          "  - { event: card.charge.declined, same: reason, resolved_by: [{ event: card.charge.captured }] }",
        ],
        ["stages:", 'copies: [{ event: "card.*", same: [amont], apart_by: [notic] }]\nstages:'],
        [
          "checks:",
          "checks:\n  - { id: c, covered: { in: &v [{ event: card.charge.captured, field: amount }], out: *v, per: [marchant] } }",
        ],
        ["Dispute {reference}", "Dispute {refrence} {as_typed}"],
      ],
    });
    const { status, stdout } = await run("template", "validate", "./p");
    expect(status).to.equal(3);
    expect(
      Array.from(
        stdout.matchAll(/yaml:\d+:\d+: .*?(?:field "(\w+)"|placeholder \{(\w+))/g),
        ([, field, name]) => field ?? name,
      ),
    ).to.eql([
      "amont",
      "notic",
      "reason",
      "marchant",
      "refrence",
      "curency",
      "merchnt",
      "chrge",
      "notise",
      "charje",
      "charje",
    ]);
  });

  const faults = {
    "a bad vocabulary": [{ "vocabulary.yaml": [["assets:", "asets:"]] }, /vocabulary\.yaml:\d+:1: .*"assets"/],
    "a folder that is not there": [{ "package.json": [['"./samples"', '"./sample"']] }, /haiaTrace\.samples names/],
    "no oclif key": [{ "package.json": [['"oclif"', '"other"']] }, /needs "name", "version" and "oclif"/],
    "a package.json that is not JSON": [{ "package.json": [["{", ""]] }, /package\.json cannot be read/],
  };
  for (const [fault, [edits, cause]] of Object.entries(faults)) {
    it(`refuses ${fault}`, async () => {
      const { status, stdout } = await edited(edits).run("template", "validate", "p");
      expect(status).to.equal(3);
      expect(stdout).to.match(cause);
    });
  }
});

describe("template test", () => {
  it("shows each difference, and exits 3", async () => {
    const { run } = edited({
      [TEMPLATE]: [
        ["from: paid, ", ""],
        ["state: held", "state: promised"],
        ["    next_step: Dispute", "    finding: none\n    next_step: Dispute"],
      ],
      [EXPECTED]: [["card:ch_2", "card:ch_9"]],
    });
    const { status, stdout } = await run("template", "test", "p");
    expect(status).to.equal(3);
    expect(stdout)
      .to.match(/card:ch_1 \(card-charge\)\n +movements: expected\n.*amount: 3500[\s\S]*got\n.*amount: 5000/)
      .and.to.contain("card:ch_3 (card-charge)\n    state: expected held, got promised")
      .and.to.contain("findings: expected [violation], got []")
      .and.to.contain("card:ch_9 (card-charge)\n    was expected, and has no receipt")
      .and.to.contain("card:ch_2 (card-charge)\n    has a receipt, and none was expected");
  });

  const faults = {
    "a misspelt key": [{ [EXPECTED]: [["state: held", "stat: held"]] }, /expected\.yaml:\d+:5: .*did you mean "state"/],
    "a bad line in the run": [{ [RUN]: [["\n", "\nnonsense\n"]] }, /card-charge\.ndjson.*not JSON/],
    "an invalid template": [{ [TEMPLATE]: [["stages:", "stage:"]] }, /card-charge\.yaml:\d+:1: unknown key "stage"/],
  };
  for (const [fault, [edits, cause]] of Object.entries(faults)) {
    it(`fails on ${fault}, even with --update`, async () => {
      const { status, stdout, stderr } = await edited(edits).run("template", "test", "p", "--update");
      expect(status).to.equal(3);
      expect(stdout + stderr).to.match(cause);
    });
  }

  it("fails where there is nothing to compare", async () => {
    const { run, cwd } = edited();
    expect((await run("template", "test")).stderr).to.contain("there are no tests in .trace/tests");
    rmSync(join(cwd, "p", RUN));
    expect(await run("template", "test", "p")).to.include({ status: 3 });
  });

  it("tests a project's template, by name if it applies to nothing, and writes verdicts on request", async () => {
    const { run, json, cwd } = project(
      {},
      {
        ".trace/templates/job.yaml":
          "template: job\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: app.done }] }]",
        ".trace/tests/one.ndjson": ndjson([event("app.done", {}, { context_id: "007" })]),
      },
    );
    const expected = join(cwd, ".trace/tests/one.expected.yaml");
    expect((await run("template", "test")).stdout).to.contain("--update writes it");
    expect((await run("template", "test", "--update")).stdout).to.contain("no template applies");
    writeFileSync(expected, "template: job\nreceipts: []\n");
    expect((await json("template", "test", "--update")).tests[0].status).to.equal("updated");
    expect((await json("template", "test", expected)).tests[0]).to.include({ status: "passed", receipts: 1 });
    expect(readdirSync(join(cwd, ".trace"))).to.eql(["templates", "tests"]);
  });
});
