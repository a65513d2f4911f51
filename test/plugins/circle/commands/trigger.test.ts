import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cli, cliJson } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { transaction } from "../deliveries.js";
import { listen, PINNED, post, receiptsIn, serve, stopServers } from "../servers.js";

const VERDICTS = {
  transfer: "full paid",
  "transfer-failed": "partial not_paid",
  "transfer-stuck": "partial unknown",
  escrow: "full paid",
  "escrow-refunded": "full refunded",
  "escrow-held": "partial held",
  "escrow-retried": "full paid",
};

describe("circle trigger", () => {
  afterEach(stopServers);

  it("tells each story, as unverified receipts that say they are tests", async () => {
    const cwd = tempDir();
    const { url } = await listen(cwd, ["--trust-test-key"]);
    for (const scenario of Object.keys(VERDICTS)) await cliJson(["circle", "trigger", scenario, "--url", url], { cwd });
    const receipts = [...(await receiptsIn(cwd)).values()];
    expect(receipts.map(({ completeness, money }) => `${completeness} ${money.state}`)).to.have.members(
      Object.values(VERDICTS),
    );
    for (const { operation, money, events } of receipts) {
      expect(operation.operation_id).to.match(/^test:/);
      expect(money).to.include({ verified: false, network: "test:ARC-TESTNET" });
      expect(events.every(({ payload }) => payload.test)).to.equal(true);
    }
    expect((await post(url, transaction("real", "COMPLETE"))).status).to.equal(400);
    expect(statSync(join(cwd, ".trace/circle/test-key.pem")).mode & 0o077).to.equal(0);
    expect(readFileSync(join(cwd, ".trace/circle/.gitignore"), "utf8")).to.equal("*\n");
  });

  it("keeps test money out of the real totals", async () => {
    const cwd = tempDir();
    const { url } = await listen(cwd, [...PINNED, "--trust-test-key"]);
    await post(
      url,
      transaction("real", "COMPLETE", { blockchain: "BASE", tokenId: "aa7bb533-aeb8-535c-bd65-354aed91ea3d" }),
    );
    await post(url, transaction("on-a-testnet", "COMPLETE"));
    await cli(["circle", "trigger", "transfer", "--url", url], { cwd });
    const { totals } = await cliJson(["report"], { cwd });
    expect(totals.map(({ network, test, amount }) => [network, test, amount])).to.have.deep.members([
      ["BASE", false, "1.25"],
      ["ARC-TESTNET", true, "1.25"],
      ["test:ARC-TESTNET", true, "1.25"],
    ]);
  });

  it("is refused by a listener that was not told to trust it, or that has another folder's key", async () => {
    const cwd = tempDir();
    for (const flags of [PINNED, ["--trust-test-key", "--dir", "other"]]) {
      const { url } = await listen(cwd, flags);
      const { status, stderr } = await cli(["circle", "trigger", "escrow", "--url", url], { cwd });
      expect(status).to.equal(1);
      expect(stderr).to.include("answered 400").and.include("--trust-test-key` with the same --dir");
    }
  });

  it("names a broken connection, a bad address and a damaged key", async () => {
    const url = await serve((request) => request.destroy());
    const failureOf = async (to: string, files = {}) =>
      (await cli(["circle", "trigger", "escrow", "--url", to], { cwd: tempDir(files) })).stderr;
    expect(await failureOf(url)).to.include(`cannot reach ${url}`);
    expect(await failureOf("4242")).to.include("must be an http or https URL");
    expect(await failureOf(url, { ".trace/circle/test-key.pem": "x" })).to.include("Delete it");
  });
});
