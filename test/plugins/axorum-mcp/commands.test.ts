import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { mintTransactionId } from "haia-trace/axorum";
import { stringify } from "yaml";
import { readIntent } from "../../../plugins/axorum-mcp/dist/local/intent-source.js";
import { cleanEnv, cli, cliJson, outcomeOf, spawnCli } from "../../support/cli.js";
import { appDir, runShell } from "../../support/docs.js";
import { filesIn, tempDir } from "../../support/folders.js";
import {
  amended,
  answering,
  CASH,
  COMPUTE,
  closedAfterEach,
  commitThenDrop,
  idFromName,
  type Ledger,
  payment,
  receiptsIn,
  SUPPLIES,
  startLedger,
  stoppedUrl,
  usd,
} from "./support.js";

const LEGS = `--action post --debit ${SUPPLIES} --credit ${CASH} --minor 100 --currency USD`;

describe("intent submit", () => {
  const closing = closedAfterEach();
  let ledger: Ledger;
  let cwd: string;
  const states = () => receiptsIn(join(cwd, ".trace")).map(({ money }) => money.state);
  const submit = (intent: object, flags: string[] = [], env = {}) =>
    cli(["intent", "submit", ...flags], { cwd, env: { ...ledger.env, ...env }, input: JSON.stringify(intent) });
  beforeEach(async () => {
    ledger = await closing(startLedger());
    cwd = appDir({ "my intent.yaml": stringify(payment("100", { justification: "it's $5 `now`\n\u202e" })) });
  });

  const exits = [
    [0, "permitted", payment()],
    [3, "refused", payment("50001")],
    [3, "against the usage law", payment("1", { meter_usage: { usage: COMPUTE, amount: usd("1") } })],
    [5, "forbidden and posted", payment("1", { action: "gift" })],
    [5, "posted under a new verdict", payment(), amended({ verdict: "Escalated" })],
    [4, "lost", payment(), commitThenDrop],
    [1, "turned away unjudged", payment(), answering(403, "attestation")],
  ] as const;
  for (const [exit, name, intent, fault] of exits) {
    it(`exits ${exit} when ${name}`, async () => {
      if (fault) ledger.faults.push(fault);
      const { status, stdout } = await submit(intent, ["--json"]);
      expect(status).to.equal(exit);
      expect(JSON.parse(stdout)).to.include({ transaction: JSON.parse(ledger.posts[0]).transaction, sandbox: true });
    });
  }

  for (const [source, command] of Object.entries({
    "a file": "haia-trace intent submit 'my intent.yaml'",
    stdin: "haia-trace intent submit < 'my intent.yaml'",
    "a pipe with a name": "haia-trace intent submit <(cat 'my intent.yaml')",
    flags: `haia-trace intent submit ${LEGS} --justification "it's \\$5"`,
  })) {
    it(`prints a retry that posts exactly once and settles the receipt, for ${source}`, async () => {
      ledger.faults.push(commitThenDrop);
      const { stdout } = await runShell(`${command} || test $? = 4`, { cwd, env: ledger.env });
      expect(states()).to.eql(["unknown"]);
      const retried = await runShell(stdout.trim().split("\n").at(-1), { cwd, env: ledger.env });
      expect(retried.stdout).to.include("stored verdict");
      expect([ledger.posts[1], ledger.spent(), states()]).to.eql([ledger.posts[0], 100n, ["paid"]]);
    });
  }

  it("still exits 4 when the retry is never sent, until `axorum transaction` settles it", async () => {
    ledger.faults.push(commitThenDrop);
    const { transaction } = JSON.parse((await submit(payment(), ["--json"])).stdout);
    const retry = await submit(payment(), ["--transaction", transaction], { AXORUM_BASE_URL: await stoppedUrl() });
    expect([retry.status, states()]).to.eql([4, ["unknown"]]);
    expect((await cli(["intent", "list"], { cwd })).stdout).to.match(new RegExp(`${transaction}.*test USD +unknown`));
    expect(await cliJson(["axorum", "transaction", transaction], { cwd, env: ledger.env })).to.include({
      posted: true,
      amount: "100",
    });
    expect(states()).to.eql(["paid"]);
  });

  it("prints the retry when it is interrupted", async () => {
    const child = spawnCli(["intent", "submit", "my intent.yaml"], { cwd, env: ledger.env });
    ledger.faults.push(() => child.kill("SIGINT"));
    const { status, stderr } = await outcomeOf(child);
    expect([status, states()]).to.eql([4, ["unknown"]]);
    expect(stderr).to.include(`--transaction ${JSON.parse(ledger.posts[0]).transaction}`);
  });

  it("exits 0 for a posted intent though nobody reads its answer", async () => {
    const script = "haia-trace intent submit 'my intent.yaml' | true";
    const env = cleanEnv({ ...ledger.env, PATH: `${cwd}/node_modules/.bin:${process.env.PATH}` });
    expect((await outcomeOf(spawn("bash", ["-o", "pipefail", "-c", script], { cwd, env }))).status).to.equal(0);
    expect(ledger.spent()).to.equal(100n);
  });

  it("needs no settings for a dry run, and leaves no trace", async () => {
    const dir = tempDir();
    const answer = await cliJson(["intent", "submit", "--dry-run"], { cwd: dir, input: stringify(payment()) });
    expect([answer, filesIn(dir)]).to.eql([{ dry_run: true, intent: payment() }, {}]);
  });

  it("escapes the ledger's text", async () => {
    ledger.faults.push(answering(422, "gateway_error", { message: "\u001b[2Jno\nPosted." }));
    expect((await submit(payment())).stdout).to.include("\\u001b[2Jno\\u000aPosted.");
  });

  it("has a command for each read", async () => {
    const read = (...args: string[]) => cli(["axorum", ...args], { cwd, env: ledger.env });
    expect((await read("policy")).stdout).to.include(ledger.sandbox.ledger.policy);
    expect((await read("obligations")).stdout).to.include("No open obligations");
    expect((await read("usage", COMPUTE)).stdout).to.include("Headroom");
    expect(JSON.parse((await read("balance", CASH, "--json")).stdout)).to.include({
      balance: "1000000",
      sandbox: true,
    });
    const rival = await read("balance", idFromName("acc", "globex-cash"));
    expect(rival.status).to.equal(1);
    expect(rival.stderr).to.include("cannot read that account");
    expect(readdirSync(cwd)).not.to.include(".trace");
  });
});

describe("reading an intent", () => {
  const read = (content: string | Uint8Array, flags = {}) =>
    readIntent(join(tempDir({ "i.yaml": content }), "i.yaml"), flags).then(
      ({ intent }) => intent,
      (error) => (error.name === "CommandError" ? error.message : expect.fail(error.stack)),
    );
  const json = JSON.stringify(payment(), null, "\t");

  it("takes files as Windows and editors save them", async () => {
    for (const text of [json, stringify(payment())]) {
      for (const saved of [`\ufeff${text}`, text.replaceAll("\n", "\r\n"), `# note\n${text}\n\n`]) {
        expect(await read(saved)).to.eql(payment());
      }
    }
  });

  it("reads a bare amount digit for digit, or refuses it with its place", async () => {
    const spelling = fc.oneof(
      fc.bigInt(1n, 2n ** 127n - 1n).map(String),
      fc.stringMatching(/^[-+]?(0x|0o)?[0-9]{1,20}([._e][0-9]{1,3})?$/),
    );
    const property = fc.asyncProperty(spelling, fc.boolean(), async (typed, asJson) => {
      const text = asJson ? json : stringify(payment());
      const result = await read(text.replaceAll('"100"', typed));
      if (/^[1-9]\d*$/.test(typed)) expect(result).to.eql(payment(typed));
      else expect(result).to.match(/i\.yaml:\d+:\d+: entries\[0]\.amount\.minor: must be/);
    });
    const examples = ["9007199254740993", "10.00", "1e3", "1_000", "010"].map((typed) => [typed, true]);
    await fc.assert(property, { seed: 5, numRuns: 150, examples });
  });

  it("gives an intent or a clear error for a damaged file, and never an amount that the file lacks", async () => {
    const damage = fc.tuple(
      fc.constantFrom(json, stringify(payment())),
      fc.nat(400),
      fc.nat(12),
      fc.string({ maxLength: 3 }),
    );
    const property = fc.asyncProperty(damage, async ([text, at, length, inserted]) => {
      const damaged = text.slice(0, at) + inserted + text.slice(at + length);
      const result = await read(damaged);
      if (typeof result === "string") expect(result).to.include("i.yaml");
      else for (const { amount } of result.entries) expect(damaged).to.include(amount.minor);
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  });

  it("names the cause of each mistake", async () => {
    const id = mintTransactionId();
    const withId = stringify(payment("1", { transaction: id }));
    expect(await read(Buffer.from(`\ufeff${json}`, "utf16le"))).to.include("UTF-16");
    expect(await read("")).to.include("must hold one intent");
    expect(await read(`${withId}---\n${withId}`)).to.include("a second YAML document");
    expect(await read(" ".repeat(2 ** 20 + 1))).to.include("1 MiB");
    expect(await read(`${withId}transaction: ${id}`)).to.include("unique");
    expect(await read(`${stringify(payment())}transaction:`)).to.include("transaction: must be an id");
    expect(await read(withId, { transaction: mintTransactionId() })).to.include("--transaction differs");
    expect(await read(json, { transaction: "" })).to.include("--transaction must be an id");
    expect(await read(json, { minor: "5" })).to.include("--minor cannot be used with a file");
  });
});
