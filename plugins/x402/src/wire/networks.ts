/** The names that protocol v1, and some sellers since, give to networks. A test keeps this equal to vocabulary.yaml. */
const IDS_BY_NAME: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ethereum: "eip155:1",
    sepolia: "eip155:11155111",
    base: "eip155:8453",
    "base-sepolia": "eip155:84532",
    optimism: "eip155:10",
    "optimism-sepolia": "eip155:11155420",
    arbitrum: "eip155:42161",
    "arbitrum-sepolia": "eip155:421614",
    unichain: "eip155:130",
    "unichain-sepolia": "eip155:1301",
    worldchain: "eip155:480",
    "worldchain-sepolia": "eip155:4801",
    polygon: "eip155:137",
    "polygon-amoy": "eip155:80002",
    avalanche: "eip155:43114",
    "avalanche-fuji": "eip155:43113",
    abstract: "eip155:2741",
    "abstract-testnet": "eip155:11124",
    sei: "eip155:1329",
    "sei-testnet": "eip155:1328",
    monad: "eip155:143",
    "monad-testnet": "eip155:10143",
    stable: "eip155:988",
    "stable-testnet": "eip155:2201",
    celo: "eip155:42220",
    megaeth: "eip155:4326",
    flare: "eip155:14",
    iotex: "eip155:4689",
    peaq: "eip155:3338",
    story: "eip155:1514",
    educhain: "eip155:41923",
    "skale-base-sepolia": "eip155:324705682",
    solana: "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp",
    "solana-devnet": "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
    "solana-testnet": "solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z",
  }),
);

/** The CAIP-2 id of a network that is given by id, by name or by its bare chain id. Undefined if it is none of those. */
export function networkIdOf(network: unknown): string | undefined {
  if (typeof network !== "string" && typeof network !== "number") return undefined;
  const text = String(network).trim();
  const chainId = /^(?:eip155:)?(\d{1,15}|0x[\da-f]{1,12})$/i.exec(text)?.[1];
  if (chainId) return `eip155:${Number(chainId)}`;
  if (/^solana:\w{32,44}$/.test(text)) return text.slice(0, "solana:".length + 32);
  const name = text
    .toLowerCase()
    .replace(/[_ :]/g, "-")
    .replace(/-mainnet(?:-beta)?$/, "");
  return IDS_BY_NAME.get(name) ?? (/^[-a-z0-9]{3,8}:[-\w]{1,64}$/.test(text) ? text : undefined);
}
