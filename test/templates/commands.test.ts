import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { SEED } from "../support/arbitraries.js";
import { event } from "../support/events.js";
import { ROOT } from "../support/folders.js";
import { project } from "../support/projects.js";

const scaffold = readFileSync(join(ROOT, "templates/scaffold.yaml"), "utf8");
const withTemplates = (templates, runs = {}) =>
  project(
    runs,
    Object.fromEntries(Object.entries(templates).map(([name, text]) => [`.trace/templates/${name}.yaml`, text])),
  );

describe("template validate", () => {
  it("passes every shipped template", async () => {
    const { valid, templates } = await project().json("template", "validate");
    expect([valid, templates.length > 2]).to.eql([true, true]);
  });

  it("gives every problem at once, with its place and the nearest spelling", async () => {
    const text = `template: typos
version: 1
stages:
  - id: paid
    required: true
    match:
      - { event: x402.payment.responsed }
      - { event: x402.payment.responded, role: Client, where: { settle.succes: true } }
      - { event: mine.anything, role: anyone }
exception: [x402.settle.failed]
checks:
  - { id: once, once: { event: x402.payment.responded, field: settle.transactoin } }
`;
    const { status, stdout } = await withTemplates({ typos: text }).run("template", "validate", "typos");
    expect(status).to.equal(3);
    expect(
      [...stdout.matchAll(/typos\.yaml:(\d+:\d+): .*did you mean "(.*)"/g)].map(
        ([, place, right]) => `${place} ${right}`,
      ),
    ).to.eql([
      "7:18 x402.payment.responded",
      "8:48 client",
      "8:65 settle.success",
      "10:1 exceptions",
      "12:63 settle.transaction",
    ]);
  });

  it("reads a template as editors save it", async () => {
    const forms = {
      bom: `\uFEFF${scaffold}`,
      crlf: scaffold.replaceAll("\n", "\r\n"),
      cr: scaffold.replaceAll("\n", "\r"),
      decimal: scaffold.replace("version: 1", "version: 1.0"),
      trailing: `${scaffold}---\n`,
      marked: `---\n${scaffold}...\n`,
    };
    const { json } = withTemplates({ clean: scaffold, ...forms });
    const [clean, ...others] = await Promise.all(
      ["clean", ...Object.keys(forms)].map(async (name) => (await json("template", "show", name)).template),
    );
    for (const other of others) expect(other).to.eql(clean);
  });

  it("names the cause when it cannot read one", async () => {
    const bomb = `a0: &a0 [x, x]\n${Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`).join("\n")}`;
    const causes = {
      utf16: [Buffer.from(`\uFEFF${scaffold}`, "utf16le"), /UTF-16/],
      tabs: [scaffold.replaceAll("\n  ", "\n\t"), /Tabs/],
      twice: [`${scaffold}exceptions: []\n`, /unique/],
      huge: [`${scaffold}#${" ".repeat(2 ** 20)}`, /1 MiB/],
      empty: ["", /must be a mapping/],
      two: [`${scaffold}---\n${scaffold}`, /a second YAML document/],
      pasted: [scaffold.replace("version: 1", "version:\u00a01"), /version:<U\+00A0>1/],
      loop: ["template: &a [*a]", /refers to itself/],
      bomb: [bomb, /alias/i],
    };
    const { run } = withTemplates(Object.fromEntries(Object.entries(causes).map(([name, [text]]) => [name, text])));
    const { templates } = JSON.parse((await run("template", "validate", ...Object.keys(causes), "--json")).stdout);
    expect(templates).to.have.length(9);
    for (const { name, problems } of templates) expect(problems[0].message, name).to.match(causes[name][1]);
  });

  it("answers for a template damaged in any way", async () => {
    const splices = fc.sample(
      fc.tuple(
        fc.nat(scaffold.length),
        fc.nat(30),
        fc.string({ unit: fc.constantFrom(..."[]{}:-&*!|>'\"#%?, \n\tab1") }),
      ),
      { ...SEED, unbiased: true },
    );
    const { run } = withTemplates({
      ...splices.map(([at, removed, added]) => scaffold.slice(0, at) + added + scaffold.slice(at + removed)),
    });
    const { status, stdout } = await run("template", "validate", "--json");
    const invalid = JSON.parse(stdout).templates.filter(({ valid }) => !valid);
    expect([status, invalid.length > 50]).to.eql([3, true]);
    for (const { problems } of invalid) expect(problems[0].line).to.be.above(0);
  });
});

describe("template new", () => {
  it("writes a scaffold that validates, builds, and points editors to the schema", async () => {
    const run = [
      event("app.order.quoted", { amount: "5", currency: "EUR" }),
      event("app.payment.settled", { amount: "6" }),
    ];
    const shop = project({ run });
    const { path } = await shop.json("template", "new", "shop-order");
    const schema = /\$schema=(\S+)/.exec(readFileSync(join(shop.cwd, path), "utf8"))[1];
    expect(existsSync(join(shop.cwd, path, "..", schema))).to.equal(true);
    await shop.run("build");
    expect((await shop.run("receipt", "show")).stdout).to.match(
      /not the amount quoted.*\n.*quoted: 5\n.*settled: 6\n\s+shop-order v1/,
    );
  });

  it("copies a template under the new name, and replaces one only with --force", async () => {
    const { run, json } = project();
    await run("template", "new", "mine", "--from", "x402-buyer");
    expect((await run("template", "new", "mine")).stderr).to.contain("--force");
    const [mine, original] = [await json("template", "show", "mine"), await json("template", "show", "x402-buyer")];
    expect(mine.template).to.eql({ ...original.template, template: "mine" });
    await run("template", "new", "mine", "--force");
    expect((await run("template", "show", "mine")).stdout).to.contain("app.order.quoted");
  });

  it("refuses a name that is a path", async () => {
    const { run, cwd } = project();
    expect([(await run("template", "new", "../outside")).status, readdirSync(cwd)]).to.eql([1, []]);
  });
});

describe("template list and events", () => {
  it("say where each template is from, and which is overridden", async () => {
    const { templates } = await project({}, { "mine/x402-buyer.yml": scaffold }).json(
      "template",
      "list",
      "--templates-dir",
      "mine",
    );
    expect(
      templates.filter(({ name }) => name === "x402-buyer").map(({ origin, status }) => `${origin} ${status}`),
    ).to.eql(["local ok", "builtin overridden"]);
  });

  it("list the installed vocabularies", async () => {
    expect((await project().run("template", "events")).stdout).to.match(/x402\.payment\.submitted {2}client/);
  });
});

describe("sample", () => {
  it("shows receipts for every shipped template, and writes nothing", async () => {
    const { run, json, cwd } = project();
    expect((await run("sample")).stdout).to.match(/USDC {2}PAID[\s\S]*FULL/);
    for (const { name } of (await json("template", "list")).templates) {
      expect((await json("sample", name)).runs[0].receipts[0].operation.template).to.equal(name);
    }
    expect(readdirSync(cwd)).to.eql([]);
  });
});
