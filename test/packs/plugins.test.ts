import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { user } from "./user.js";

const SAMPLE = "shop-pack/samples/shop-order.ndjson";
const TEMPLATE = "template: t\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: app.done }] }]";

function pack(name: string, template: string, more = {}) {
  const manifest = { name, version: "1.0.0", oclif: {}, haiaTrace: { templates: "./templates" }, ...more };
  return { [`${name}/package.json`]: JSON.stringify(manifest), [`${name}/templates/${template}.yaml`]: TEMPLATE };
}

describe("a stranger's pack", () => {
  for (const source of ["./shop-pack", "haia-trace-shop-1.0.0.tgz"]) {
    it(`installs offline from ${source}, and then works everywhere`, async () => {
      const { run, json, shell, install } = user();
      if (source.endsWith(".tgz")) shell("npm pack ./shop-pack");
      await install(source);
      expect((await json("template", "validate", "shop-order")).valid).to.equal(true);
      expect((await run("template", "events")).stdout).to.contain("The shop named its price.");
      expect((await run("sample", "shop-order")).stdout).to.contain("12.5 EUR  PAID");
      expect((await json("build", SAMPLE)).runs[0]).to.include({ full: 1, partial: 2 });
      await run("plugins", "uninstall", "haia-trace-shop");
      expect((await run("receipt", "show", "order-2")).stdout).to.contain("40 EUR");
    });
  }

  it("is refused when another claims the same template name", async () => {
    const { run } = user(pack("rival", "x402-buyer"));
    const { status, stderr } = await run("plugins", "install", "./rival");
    expect(status).to.equal(1);
    expect(stderr).to.contain('"x402-buyer" is claimed by @haia-trace/x402 and rival');
    expect((await run("template", "validate")).status).to.equal(0);
  });

  it("is reported by name when it is broken, and the others still work", async () => {
    const { run, cwd, install } = user();
    await install("./shop-pack");
    const vocabulary = join(cwd, "shop-pack/vocabulary.yaml");
    writeFileSync(vocabulary, readFileSync(vocabulary, "utf8").replace("assets:", "asets:"));
    const { status, stderr } = await run("sample");
    expect(status).to.equal(0);
    expect(stderr).to.match(/the pack haia-trace-shop is broken: .*vocabulary\.yaml:\d+:1: .*"assets"/);
    expect((await run("template", "validate")).status).to.equal(3);
  });

  it("cannot corrupt --json by printing as it loads", async () => {
    const { run, install } = user({
      ...pack("noisy", "quiet", { oclif: { commands: "./commands" } }),
      "noisy/commands/hello.js":
        'console.log("noise"); module.exports = class { static id = "hello"; static run() {} };',
    });
    await install("./noisy");
    const { stdout, stderr } = await run("receipt", "list", "--json");
    expect([JSON.parse(stdout).receipts, stderr]).to.eql([[], "noise\n"]);
  });

  it("is refused with the way round if oclif would mistake it for another git plugin", async () => {
    const { run, json, shell, install, cwd } = user({ ...pack("first", "one"), ...pack("second", "two") });
    const commit = "git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm pack";
    shell(`(cd first; ${commit}); (cd second; ${commit}; npm pack)`);
    await install(`git+${pathToFileURL(join(cwd, "first"))}`);
    const { status, stderr } = await run("plugins", "install", `git+${pathToFileURL(join(cwd, "second"))}`);
    expect(status).to.equal(1);
    expect(stderr).to.contain("npm pack");
    await install("second/second-1.0.0.tgz");
    expect((await json("template", "list")).templates.map(({ name }) => name)).to.include.members(["one", "two"]);
  });
});
