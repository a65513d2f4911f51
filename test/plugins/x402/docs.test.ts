import { expect } from "chai";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { cliJson } from "../../support/cli.js";
import { appDir, codeBlocks, runExample, runShell } from "../../support/docs.js";
import { stopAll } from "./support/cleanup.js";
import { outcomeOf } from "./support/delivery.js";
import { PRICE, startWorld } from "./support/world.js";

describe("docs/x402.md", () => {
  afterEach(stopAll);

  it("its buyers pay its sellers, and its commands record and read a payment", async () => {
    const { chain, payee, facilitatorUrl, url } = await startWorld();
    const PRIVATE_KEY = generatePrivateKey();
    await chain.send(payee, "mint", [privateKeyToAccount(PRIVATE_KEY).address, 4n * PRICE]);
    const [buyer, seller, withAxios, withHono] = codeBlocks("docs/x402.md", "js");
    const agent = buyer
      .replace(/^.*(?:haia-trace|writer \}\);|createRunEventWriter).*\n/gm, "")
      .replace(/traceFetch\(.*\}\)/, "fetch");
    const cwd = appDir({ "buyer.mjs": buyer + withAxios, "seller.mjs": seller + withHono, "agent.mjs": agent });
    const all = `
      import { serve } from "@hono/node-server";
      import hono, { app } from "./seller.mjs";
      const starts = [(ready) => app.listen(0, "127.0.0.1", ready), (ready) => serve({ ...hono, port: 0, hostname: "127.0.0.1" }, ready)];
      const hosts = [];
      for (const start of starts) await new Promise((resolve) => hosts.push(start(resolve)));
      // The fetch buyer reads the address first, and the axios buyer second.
      const urls = hosts.map((host) => "http://127.0.0.1:" + host.address().port + "/report");
      process.env = { ...process.env, get SELLER_URL() { return urls.shift(); } };
      await import("./buyer.mjs");
      for (const host of hosts) host.close().closeAllConnections();`;
    const env = { PRIVATE_KEY, PAY_TO: payee.address, FACILITATOR_URL: facilitatorUrl, SELLER_URL: url };
    expect(await runExample(all, { cwd, env })).to.include({ stdout: "the report\nthe report\n", stderr: "" });

    await runShell(codeBlocks("docs/x402.md", "sh").join(""), { cwd, env });
    expect(await chain.balanceOf(payee.address)).to.equal(3n * PRICE);
    const { runs } = await cliJson(["build", "--all"], { cwd });
    const receipts = new Map(
      runs.flatMap(({ receipts }) => receipts).map((receipt) => [JSON.stringify(receipt.operation), receipt]),
    );
    expect([...receipts.values()].map(outcomeOf)).to.eql(Array(5).fill("full paid, delivered"));
  });
});
