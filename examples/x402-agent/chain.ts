import { ok } from "node:assert";
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import {
  type Address,
  createTestClient,
  erc20Abi,
  type Hex,
  http,
  parseEther,
  publicActions,
  walletActions,
} from "viem";
import { generatePrivateKey, type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import { baseSepolia } from "viem/chains";
import { compile } from "./solidity.js";

export const NETWORK = "eip155:84532";
/** Where the SDK expects USDC on this network. */
export const USDC: Address = "0x036CbD53842c5426634e7929541eC2318f3dCF7e";
export const TOKEN_SOURCE: URL = new URL("Token.sol", import.meta.url);

const BLOCKS_TO_FINALITY = 64;

/** The binary itself: the package's launcher relies on an install script, and would outlive a kill. */
function anvilPath(): string {
  const build = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const binary = process.platform === "win32" ? "anvil.exe" : "anvil";
  return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${build}/bin/${binary}`);
}

const clientFor = (url: string, account?: PrivateKeyAccount) =>
  createTestClient({
    mode: "anvil",
    chain: baseSepolia,
    account,
    transport: http(url, { retryCount: 0 }),
    pollingInterval: 25,
  })
    .extend(publicActions)
    .extend(walletActions);

export type ChainClient = ReturnType<typeof clientFor>;

/** An EVM chain on this machine, with Base Sepolia's id and a token at the address of its USDC. */
export class LocalChain {
  readonly url: string;
  readonly client: ChainClient;
  readonly stop: () => void;

  private constructor(url: string, stop: () => void) {
    this.url = url;
    this.client = clientFor(url);
    this.stop = stop;
  }

  static async start(): Promise<LocalChain> {
    const flags = ["--host", "127.0.0.1", "--port", "0", "--chain-id", String(baseSepolia.id), "--accounts", "1"];
    const anvil = spawn(anvilPath(), flags, { stdio: ["ignore", "pipe", "inherit"] });
    const stop = (): void => {
      process.off("exit", stop);
      anvil.kill("SIGKILL");
    };
    process.on("exit", stop);
    let address: string | undefined;
    for await (const line of createInterface(anvil.stdout)) {
      address = /Listening on (\S+)/.exec(line)?.[1];
      if (address) break;
    }
    ok(address, "anvil ended before it was ready");
    anvil.stdout.resume();

    const chain = new LocalChain(`http://${address}`, stop);
    await chain.client.setCode({ address: USDC, bytecode: compile(TOKEN_SOURCE, "Token").code });
    return chain;
  }

  clientOf(account: PrivateKeyAccount, url: string = this.url): ChainClient {
    return clientFor(url, account);
  }

  /** A new account with ether for gas, and this many units of the token. */
  async newAccount(units = 0n): Promise<PrivateKeyAccount> {
    const account = privateKeyToAccount(generatePrivateKey());
    await this.client.setBalance({ address: account.address, value: parseEther("100") });
    if (units > 0n) await this.send(account, "mint", [account.address, units]);
    return account;
  }

  /** Calls the token, and waits until the call is mined. */
  async send(account: PrivateKeyAccount, functionName: string, args: unknown[]): Promise<Hex> {
    const { abi } = compile(TOKEN_SOURCE, "Token");
    const hash = await this.client.writeContract({ account, address: USDC, abi, functionName, args });
    await this.client.waitForTransactionReceipt({ hash });
    return hash;
  }

  balanceOf(address: Address): Promise<bigint> {
    return this.client.readContract({ address: USDC, abi: erc20Abi, functionName: "balanceOf", args: [address] });
  }

  /** Moves the chain's clock on, and mines enough blocks for what went before to be final. */
  async pass(seconds: number): Promise<void> {
    await this.client.increaseTime({ seconds });
    await this.client.mine({ blocks: BLOCKS_TO_FINALITY + 1 });
  }
}
