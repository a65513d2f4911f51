import { join } from "node:path";
import { createFileEventReader, createFileEventWriter } from "haia-trace/file";
import { trace } from "haia-trace/x402";
import { encodeFunctionData, type Hex, parseSignature } from "viem";
import { LocalChain, TOKEN_SOURCE, USDC } from "../../../../examples/x402-agent/chain.js";
import { newClient } from "../../../../examples/x402-agent/parties.js";
import { compile } from "../../../../examples/x402-agent/solidity.js";
import { cli } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { stoppedLater } from "./cleanup.js";
import { receiptsOf, verdictOf } from "./receipts.js";
import { offerOf } from "./stubs.js";
import { extra } from "./world.js";

const BATCHER = "0x000000000000000000000000000000000000bA7c";
export const USDC_DOMAIN = { name: "USDC", version: "2" };

export function vrs(signature: Hex) {
  const { v, r, s } = parseSignature(signature);
  return [Number(v), r, s];
}

/** A buyer's run of really signed payments, none of which heard back. The test decides which are settled. */
export async function startLedger() {
  const chain = stoppedLater(await LocalChain.start());
  const payer = await chain.newAccount(100_000_000n);
  await chain.client.setCode({ address: BATCHER, bytecode: extra("Batcher").code });
  const path = join(tempDir(), "run.ndjson");
  const client = newClient(payer);
  trace(client, { writer: createFileEventWriter(path) });
  const receipts = () => receiptsOf("buyer", createFileEventReader(path, { onTorn() {} }).events());

  return {
    ...{ chain, payer, client, path, receipts },
    verdicts: () => receipts().map(verdictOf),
    async sign(count: number, option = {}) {
      const payments = [];
      while (payments.length < count)
        payments.push(await client.createPaymentPayload(offerOf({ extra: USDC_DOMAIN, ...option })));
      return payments;
    },
    /** In one transaction. */
    async settle(payments) {
      const { abi } = compile(TOKEN_SOURCE, "Token");
      const calls = payments.map(({ payload: { authorization, signature } }) => {
        const { from, to, value, validAfter, validBefore, nonce } = authorization;
        const args = [from, to, value, validAfter, validBefore, nonce, ...vrs(signature)];
        return encodeFunctionData({ abi, functionName: "transferWithAuthorization", args });
      });
      const call = {
        address: BATCHER,
        abi: extra("Batcher").abi,
        functionName: "callEach",
        args: [USDC, calls],
      } as const;
      const hash = await chain.client.writeContract({ ...call, account: payer, gas: 25_000_000n });
      await chain.client.waitForTransactionReceipt({ hash });
      return hash;
    },
    async reconcile(url = chain.url, ...flags: string[]) {
      const outcome = await cli(["x402", "reconcile", path, "--rpc", url, "--json", ...flags]);
      return { ...outcome, ...(outcome.stdout && JSON.parse(outcome.stdout).runs[0]) };
    },
  };
}
