import { createHash, generateKeyPairSync, verify } from "node:crypto";
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { AUDIT, HUGE, order, SHOP, shopWith } from "../export/shop.js";
import { cli, cliJson } from "../support/cli.js";
import { event, ndjson } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { FIXTURE, FIXTURE_KEY, fixture, statementOf, withStatement } from "./bundles.js";

const { privateKey, publicKey } = generateKeyPairSync("ed25519");
const PRIVATE = String(privateKey.export({ type: "pkcs8", format: "pem" }));
const KEYS = {
  "key.pem": PRIVATE,
  "windows.pem": `\ufeff${PRIVATE.replaceAll("\n", "\r\n")}`,
  "locked.pem": privateKey.export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "open sesame" }),
  "pub.pem": publicKey.export({ type: "spki", format: "pem" }),
  "ec.pem": generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }),
};

/** Verifies in an empty folder, with no store and no templates. */
function verifyAlone(bundle: string | Uint8Array, args: string[] = [], files = {}) {
  return cli(["receipt", "verify", "b.json", ...args], { cwd: tempDir({ "b.json": bundle, ...KEYS, ...files }) });
}

describe("evidence bundles", () => {
  let shop: ReturnType<typeof shopWith>;
  let signed: string;
  const bundle = (...args: string[]) => shop.run("receipt", "export", "--format", "bundle", ...args);

  before(async () => {
    const deepest = JSON.parse(`${'{"a":'.repeat(63)}1${"}".repeat(63)}`);
    const run = order("big", { amount: HUGE }) + order("open", { after: [] }) + ndjson([event("shop.noted", deepest)]);
    shop = shopWith(run, KEYS);
    signed = (await bundle("big", "--sign", "key.pem")).stdout;
  });

  it("is an in-toto statement in a DSSE envelope, whose subject is the receipt's digest", async () => {
    const envelope = JSON.parse(signed);
    const statement = statementOf(envelope);
    expect(envelope).to.have.all.keys("payloadType", "payload", "signatures");
    const signedBytes = Buffer.from(
      `DSSEv1 28 application/vnd.in-toto+json ${Buffer.byteLength(statement)} ${statement}`,
    );
    expect(verify(null, signedBytes, publicKey, Buffer.from(envelope.signatures[0].sig, "base64"))).to.equal(true);
    expect(statement).to.include(`"amount":${HUGE},`).and.not.to.include(shop.cwd);

    const receipt = statement.slice(statement.indexOf('"receipt":') + '"receipt":'.length, -"}]}}".length);
    const sha256 = createHash("sha256").update(receipt).digest("hex");
    expect(JSON.parse(statement)).to.include({ _type: "https://in-toto.io/Statement/v1" });
    expect(JSON.parse(statement).subject[0].digest).to.eql({ sha256 });
    expect((await shop.run("receipt", "digest", "bi")).stdout).to.equal(`${sha256}\n`);
  });

  it("verifies with nothing else, and says who signed only when given the key", async () => {
    const [trusted, untrusted] = await Promise.all([verifyAlone(signed, ["--key", "pub.pem"]), verifyAlone(signed)]);
    expect([trusted.status, untrusted.status]).to.eql([0, 0]);
    expect(trusted.stdout).to.include("VERIFIED  1 receipt").and.to.include(`${HUGE} units of GOLD`);
    expect(untrusted.stdout).to.include("signer not checked").and.not.to.include("VERIFIED");
  });

  it("says what an unsigned bundle does not prove, and takes no advice from it", async () => {
    const { status, stdout } = await verifyAlone((await bundle()).stdout);
    expect(status).to.equal(0);
    expect(stdout)
      .to.include("CONSISTENT  3 receipts, unsigned")
      .and.to.match(/Does not prove +Who made it/);
    expect(stdout)
      .to.include("rules are the sender's own")
      .and.not.to.match(/Retry|Ring the shop/);
  });

  it("says whether the template is the one installed", async () => {
    for (const [installed, text] of [
      ["same", SHOP],
      ["different", SHOP.replace("state: paid", "state: held")],
    ]) {
      const { stdout } = await verifyAlone(signed, ["--json"], { ".trace/templates/shop.yaml": text });
      expect(JSON.parse(stdout).templates).to.eql([{ template: "shop", version: 1, installed }]);
    }
  });

  it("exits 3 for a changed, cut or foreign file, and for another key", async () => {
    const changed = withStatement(statementOf(JSON.parse(signed)).replaceAll("baker", "faker"));
    const cases = [
      [JSON.stringify(changed), "digest of receipts/0"],
      [signed.slice(0, 500), "cut short"],
      ["{}", "not a DSSE envelope"],
      [Buffer.from(`\ufeff${signed}`, "utf16le"), "UTF-16"],
      [signed, "given key", "--key", FIXTURE_KEY],
    ];
    for (const [text, problem, ...args] of cases) {
      const { status, stdout } = await verifyAlone(text, ["--json", ...args]);
      expect(status).to.equal(3);
      expect(JSON.parse(stdout)).to.include({ valid: false }).and.property("problem").to.include(problem);
    }
  });

  it("exits 1 when it cannot tell", async () => {
    const newer = await verifyAlone(
      JSON.stringify(withStatement(statementOf(fixture()).replace("bundle:v1", "bundle:v2"))),
    );
    expect(newer).to.include({ status: 1 }).and.property("stderr").to.include("from a newer haia-trace");
    const cwd = tempDir({ "b.json": "" });
    truncateSync(join(cwd, "b.json"), 65 * 1024 * 1024);
    const large = await cli(["receipt", "verify", "b.json"], { cwd });
    expect(large).to.include({ status: 1 }).and.property("stderr").to.include("limit of 64 MiB");
  });

  it("signs the same bytes with a key saved on Windows or encrypted", async () => {
    expect((await bundle("big", "--sign", "windows.pem")).stdout).to.equal(signed);
    const args = ["receipt", "export", "big", "--format", "bundle", "--sign", "locked.pem"];
    const env = { HAIA_TRACE_KEY_PASSPHRASE: "open sesame" };
    expect((await cli(args, { cwd: shop.cwd, env })).stdout).to.equal(signed);
  });

  it("refuses a key that it cannot sign with, and neither prints nor replaces one", async () => {
    const cases = [
      ["as a private key", "--sign", "pub.pem"],
      ["HAIA_TRACE_KEY_PASSPHRASE", "--sign", "locked.pem"],
      ["not Ed25519", "--sign", "ec.pem"],
      ["in place of a file name", `--sign=${PRIVATE}`],
      ["would replace", "--sign", "key.pem", "--out", "./key.pem"],
    ];
    for (const [message, ...args] of cases) {
      const { status, stdout, stderr } = await bundle(...args);
      expect({ status, stdout }).to.eql({ status: 1, stdout: "" });
      expect(stderr).to.include(message).and.not.to.include(PRIVATE.split("\n")[1]);
    }
    expect(readFileSync(join(shop.cwd, "key.pem"), "utf8")).to.equal(PRIVATE);
  });

  it("carries the run's caveats to whoever verifies it", async () => {
    const { run, runPath } = shopWith(`${order("a")}{"event_id":"cut`);
    appendFileSync(runPath("day"), "\n");
    const { stdout } = await verifyAlone((await run("receipt", "export", "--format", "bundle")).stdout);
    expect(stdout).to.include("without 1 torn or bad line");
  });

  it("still verifies a bundle of format 1", async () => {
    const { signature, receipts } = await cliJson(["receipt", "verify", FIXTURE, "--key", FIXTURE_KEY]);
    expect(signature.state).to.equal("trusted");
    expect(receipts.map(({ operation, money }) => [operation, money.state, money.amount])).to.eql([
      ["overcharged", "paid", HUGE],
      ["open", "unknown", "0.25"],
      ["café", "paid", "25"],
    ]);
  });
});

describe("receipt digest", () => {
  it("ignores how the lines were spelt, and changes with any digit", async () => {
    const run = order("a", { amount: HUGE });
    const respelt = run.replace(`"amount":${HUGE},"payee":"baker"`, `"payee": "b\\u0061ker", "amount": ${HUGE}`);
    const digests = await Promise.all(
      [run, respelt, run.replace(`${HUGE}}`, `${HUGE.replace(/90$/, "89")}}`)].map(
        async (text) => (await shopWith(text).run("receipt", "digest", "a")).stdout,
      ),
    );
    expect(respelt).not.to.equal(run);
    expect(digests[0])
      .to.match(/^[0-9a-f]{64}\n$/)
      .and.to.equal(digests[1])
      .and.not.to.equal(digests[2]);
  });

  it("gives a line for each template, or the one that is named", async () => {
    const { run, json } = shopWith(order("a"), { ".trace/templates/audit.yaml": AUDIT });
    const [audit, shop] = (await json("receipt", "digest", "a")).receipts;
    const both = await run("receipt", "digest", "a");
    expect(both.stdout).to.equal(`${audit.sha256}\n${shop.sha256}\n`);
    expect(both.stderr).to.include("audit, shop");
    expect((await run("receipt", "digest", "a", "--template", "shop")).stdout).to.equal(`${shop.sha256}\n`);
  });
});
