import { expect } from "chai";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { appDir, codeBlocks, runExample, runShell } from "../../../support/docs.js";
import { idFromName, startLedger } from "../../axorum-mcp/support.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { PRICE, startWorld } from "../support/world.js";

describe("docs/guard.md", () => {
  afterEach(stopAll);

  it("its agent pays once over two runs and ends by itself, and its commands print what is shown", async () => {
    const [{ chain, payee, url }, ledger] = [await startWorld(), await startLedger()];
    stoppedLater({ stop: ledger.close });
    const PRIVATE_KEY = generatePrivateKey();
    await chain.send(payee, "mint", [privateKeyToAccount(PRIVATE_KEY).address, 4n * PRICE]);
    const env = {
      ...{
        PRIVATE_KEY,
        RPC_URL: chain.url,
        SELLER_URL: url,
        ...ledger.env,
        AXORUM_ATTESTATION: ledger.config.attestation,
      },
      ...{ WALLET_ACCOUNT: idFromName("acc", "wallet"), EXPENSE_ACCOUNT: idFromName("acc", "services") },
    };
    const [cwd, blocks] = [appDir(), codeBlocks("docs/guard.md", "js")];
    expect(await runExample(blocks[0], { cwd, env })).to.include({ stdout: '{"goods":true}\n', stderr: "" });

    const undated = (text: string) => text.replace(/\d{4}-\d\d-\d\d/g, "DATE");
    const { stdout } = await runShell(`${codeBlocks("docs/guard.md", "sh")[0]}haia-trace receipt list`, { cwd });
    expect(stdout).to.match(/full +0.01 test USDC +paid/);
    expect(undated(stdout)).to.include(undated(codeBlocks("docs/guard.md", "text")[0]));

    expect(await runExample(blocks.join(""), { cwd, env })).to.include({
      stdout: "already_paid paid\npaid\n200\n",
      stderr: "",
    });
    expect(await chain.balanceOf(payee.address)).to.equal(2n * PRICE);
  });
});
