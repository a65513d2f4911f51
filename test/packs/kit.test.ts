import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { outcomeOf, spawnCli } from "../support/cli.js";
import { appDir, codeBlocks, runExample, runShell } from "../support/docs.js";
import { ROOT } from "../support/folders.js";
import { user } from "./user.js";

const TARBALL = "haia-trace-card-1.0.0.tgz";
const REFUNDS = "books.example.com: 15 USD\n";

describe("the example plugin", () => {
  let author: string;
  let customer: ReturnType<typeof user>;

  before(async () => {
    author = appDir();
    cpSync(join(ROOT, "examples/card-plugin"), join(author, "card-plugin"), { recursive: true });
    await runShell("cd card-plugin; npm run build; npm pack --pack-destination ..", { cwd: author });
    // No haia-trace can be found from the customer's folders.
    customer = user();
    cpSync(join(author, "card-plugin"), join(customer.cwd, "card-plugin"), { recursive: true });
    await customer.install(join(author, TARBALL));
  });

  it("installs from its tarball with no copy of the host, and its commands use the book", async () => {
    const { run, json, env } = customer;
    expect(existsSync(join(env.HOME, ".local/share/haia-trace/node_modules/haia-trace"))).to.equal(false);
    expect((await run("card", "import", "card-plugin/notices.json")).stdout).to.equal("Imported 6 new notices.\n");
    expect((await run("card", "import", "card-plugin/notices.json")).stdout).to.equal("Imported 0 new notices.\n");
    expect(await run("card", "refunds")).to.eql({ status: 0, stdout: REFUNDS, stderr: "" });
    const receipt = JSON.stringify(await json("receipt", "show", "card:ch_1"));
    expect(receipt).to.contain('"amount":"3500"').and.not.to.contain("4242");
  });

  it("has its errors printed as the host's are", async () => {
    const { status, stderr } = await customer.run("card", "import", "card-plugin/package.json");
    expect([status, stderr]).to.eql([
      1,
      "Error: card-plugin/package.json is not a list\nExport the notices again, as a JSON list.\n",
    ]);
  });

  it("has its job run by serve", async () => {
    const { cwd, env, run } = customer;
    const serve = spawnCli(["serve", "--port", "0", "--dir", "served"], {
      cwd,
      env: { ...env, CARD_NOTICES: "card-plugin/notices.json" },
    });
    const ended = outcomeOf(serve);
    try {
      for (let tries = 0; (await run("card", "refunds", "--dir", "served")).stdout !== REFUNDS; tries++) {
        expect(tries).to.be.below(40);
        await sleep(300);
      }
    } finally {
      serve.kill();
      await ended;
    }
  });

  it("has an adapter whose run its template understands", async () => {
    const { cwd, run } = customer;
    await runExample(
      `import { createRunEventWriter } from "haia-trace/file";
      import { traceCards } from "./card-plugin/dist/adapter.js";
      const record = traceCards(createRunEventWriter(${JSON.stringify(join(cwd, "app/events"))}));
      for (const notice of ${readFileSync(join(cwd, "card-plugin/notices.json"))}) record(notice) && record(notice);`,
      { cwd: author },
    );
    expect((await run("card", "refunds", "--dir", "app")).stdout).to.equal(REFUNDS);
  });

  it("works from its folder, and is taken out when a later version cannot load", async () => {
    const { run, install, cwd } = customer;
    await install("./card-plugin");
    expect(existsSync(join(cwd, "card-plugin/oclif.manifest.json"))).to.equal(false);
    expect(await run("card", "refunds", "--dir", "none")).to.eql({ status: 0, stdout: "", stderr: "" });
    writeFileSync(join(cwd, "card-plugin/dist/import.js"), 'export { importNotices } from "no-such-package";');
    const { status, stderr } = await run("plugins", "install", "./card-plugin");
    expect(status).to.equal(1);
    expect(stderr).to.match(/the command card import: Cannot find package 'no-such-package'.*\n.*the hook serve_jobs/);
    expect(stderr).to.contain("haia-trace-card cannot load, so it is not installed");
    expect((await run("plugins")).stdout).to.contain("No plugins installed");
  });
});

describe("plugins install", () => {
  const manifest = (more = {}) =>
    JSON.stringify({ name: "p", version: "1.0.0", type: "module", oclif: { commands: "./commands" }, ...more });
  const broken = {
    "was not built": [{}, /holds no command/],
    "imports what the kit lacks": [
      { "p/commands/a.js": 'import { nope } from "haia-trace/kit";' },
      /export named 'nope'/,
    ],
    "requires the kit": [{ "p/commands/a.cjs": 'require("haia-trace/kit");' }, /use import, in an ES module/],
    "left its templates out": [
      { "p/package.json": manifest({ oclif: {}, haiaTrace: { templates: "./t" } }) },
      /haiaTrace.templates names/,
    ],
  };
  for (const [fault, [files, cause]] of Object.entries(broken)) {
    it(`refuses a plugin that ${fault}`, async () => {
      const { run, env } = user({ "p/package.json": manifest(), ...files });
      const { status, stderr } = await run("plugins", "install", "./p");
      expect(status).to.equal(1);
      expect(stderr).to.match(cause);
      const record = JSON.parse(readFileSync(join(env.HOME, ".local/share/haia-trace/package.json"), "utf8"));
      expect([record.oclif.plugins, record.dependencies]).to.eql([[], {}]);
    });
  }

  it("spares other commands the import of a packed plugin's code", async () => {
    const [command] = codeBlocks("docs/plugins.md", "js");
    const { run, shell, install } = user({
      "p/package.json": manifest(),
      "p/commands/spent.js": `console.error("imported");\n${command}`,
    });
    shell("npm pack ./p");
    await install("p-1.0.0.tgz");
    expect((await run("--version")).stderr).to.equal("");
    await run("build", join(ROOT, "plugins/x402/samples/x402-buyer.ndjson"));
    expect(await run("spent")).to.eql({ status: 0, stdout: "0.01 test USDC\n", stderr: "imported\n" });
  });
});
