import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import * as chains from "viem/chains";
import { parse } from "yaml";
import { networkIdOf } from "../../../../plugins/x402/src/wire/networks.js";
import { ROOT } from "../../../support/folders.js";

const { networks, assets } = parse(readFileSync(join(ROOT, "plugins/x402/vocabulary.yaml"), "utf8"));

describe("x402 networks", () => {
  it("have the same names in capture as in the vocabulary", () => {
    for (const { id, aliases = [] } of networks)
      for (const name of [id, ...aliases]) expect(networkIdOf(name)).to.equal(id);
    for (const name of assets.flatMap((asset) => asset.networks))
      expect(networks.map(({ id }) => id)).to.include(networkIdOf(name));
  });

  it("are test networks where viem says so", () => {
    for (const { id, test = false } of networks.filter(({ id }) => /^eip155:(?!31337)/.test(id))) {
      const known = Object.values(chains).find((chain) => `eip155:${chain.id}` === id);
      expect([id, test]).to.eql([id, known?.testnet ?? false]);
    }
  });

  it("know USDC on Solana, Optimism, Unichain, World Chain and Sepolia", () => {
    const withUsdc = assets.flatMap((asset) => (asset.symbol === "USDC" ? asset.networks : []));
    expect(withUsdc).to.include.members([
      "solana",
      "solana-devnet",
      "eip155:10",
      "eip155:130",
      "eip155:480",
      "sepolia",
    ]);
  });
});
