/** Protocol v1 names its networks. These are the names that @x402/evm 2.29 knows. */
const V1_CHAIN_IDS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    abstract: 2741,
    "abstract-testnet": 11124,
    avalanche: 43114,
    "avalanche-fuji": 43113,
    base: 8453,
    "base-sepolia": 84532,
    celo: 42220,
    educhain: 41923,
    ethereum: 1,
    flare: 14,
    iotex: 4689,
    megaeth: 4326,
    monad: 143,
    "monad-testnet": 10143,
    peaq: 3338,
    polygon: 137,
    "polygon-amoy": 80002,
    sei: 1329,
    "sei-testnet": 1328,
    sepolia: 11155111,
    "skale-base-sepolia": 324705682,
    stable: 988,
    "stable-testnet": 2201,
    story: 1514,
  }),
);

/** Undefined for a network that is not an EVM chain, or not one that we know by name. */
export function chainIdOf(network: string): number | undefined {
  const id = /^eip155:(\d{1,15})$/.exec(network)?.[1];
  return id === undefined ? V1_CHAIN_IDS.get(network) : Number(id);
}

export function networkName(chainId: number): string {
  return `eip155:${chainId}`;
}
