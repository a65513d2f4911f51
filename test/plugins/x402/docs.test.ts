import { expect } from "chai";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { cliJson } from "../../support/cli.js";
import { appDir, codeBlocks, runExample, runShell } from "../../support/docs.js";
import { stopAll } from "./support/cleanup.js";
import { verdictOf } from "./support/receipts.js";
import { PRICE, startWorld } from "./support/world.js";

describe("docs/x402.md", () => {
  afterEach(stopAll);

  it("its buyer pays its seller, and its commands verify the payment", async () => {
    const { chain, payee, facilitatorUrl } = await startWorld();
    const PRIVATE_KEY = generatePrivateKey();
    await chain.send(payee, "mint", [privateKeyToAccount(PRIVATE_KEY).address, PRICE]);
    const [buyer, seller] = codeBlocks("docs/x402.md", "js");
    const cwd = appDir({ "buyer.mjs": buyer, "seller.mjs": seller });
    const both = `
      import { app } from "./seller.mjs";
      const host = app.listen(0, "127.0.0.1", async () => {
        process.env.SELLER_URL = "http://127.0.0.1:" + host.address().port + "/report";
        await import("./buyer.mjs");
        host.close().closeAllConnections();
      });`;
    const env = { PRIVATE_KEY, PAY_TO: payee.address, FACILITATOR_URL: facilitatorUrl, RPC_URL: chain.url };
    expect(await runExample(both, { cwd, env })).to.include({ stdout: "the report\n", stderr: "" });
    expect(await chain.balanceOf(payee.address)).to.equal(PRICE);

    await chain.pass(1);
    await runShell(codeBlocks("docs/x402.md", "sh").join(""), { cwd, env });
    const { runs } = await cliJson(["build", "--all"], { cwd });
    expect(runs.flatMap(({ receipts }) => receipts.map(verdictOf))).to.eql(["full paid", "full paid verified"]);
  });
});
