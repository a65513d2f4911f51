import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PERMIT2_ADDRESS, x402ExactPermit2ProxyAddress, x402UptoPermit2ProxyAddress } from "@x402/evm";
import { type Hex, maxUint256 } from "viem";
import type { PrivateKeyAccount } from "viem/accounts";
import type { LocalChain } from "../../../../examples/x402-agent/chain.js";
import { compile } from "../../../../examples/x402-agent/solidity.js";
import { ROOT } from "../../../support/folders.js";

export const extra = (name: string) => compile(new URL("Extras.sol", import.meta.url), name);

const DEPLOY_SCRIPT = join(ROOT, "node_modules/@uniswap/v4-periphery/lib/permit2/test/utils/DeployPermit2.sol");

/** Uniswap's own Permit2 bytecode, our stand-ins for x402's proxies, and the payer's approval. */
export async function installPermit2(chain: LocalChain, payer: PrivateKeyAccount) {
  const bytecode = `0x${/hex"(\w+)"/.exec(readFileSync(DEPLOY_SCRIPT, "utf8"))?.[1]}` as Hex;
  await chain.client.setCode({ address: PERMIT2_ADDRESS, bytecode });
  for (const address of [x402ExactPermit2ProxyAddress, x402UptoPermit2ProxyAddress]) {
    await chain.client.setCode({ address, bytecode: extra("Proxy").code });
  }
  await chain.send(payer, "approve", [PERMIT2_ADDRESS, maxUint256]);
}
