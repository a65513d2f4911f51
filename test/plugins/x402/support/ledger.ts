import { authorizationTypes, PERMIT2_ADDRESS, x402ExactPermit2ProxyAddress } from "@x402/evm";
import { trace } from "haia-trace/x402";
import { encodeFunctionData, type Hex, parseAbi, parseSignature } from "viem";
import { LocalChain, TOKEN_SOURCE, USDC } from "../../../../examples/x402-agent/chain.js";
import { newClient } from "../../../../examples/x402-agent/parties.js";
import { compile } from "../../../../examples/x402-agent/solidity.js";
import { stoppedLater } from "./cleanup.js";
import { extra, installPermit2 } from "./contracts.js";
import { runFolder } from "./run-folder.js";
import { OPTION, offerOf, settlementOf } from "./stubs.js";

const BATCHER = "0x000000000000000000000000000000000000bA7c";
export const USDC_DOMAIN = { name: "USDC", version: "2" };
export const PERMIT2 = { extra: { ...USDC_DOMAIN, assetTransferMethod: "permit2" } };
const domain = { ...USDC_DOMAIN, chainId: 84532, verifyingContract: USDC };
const CANCEL_TYPES = {
  CancelAuthorization: [
    { name: "authorizer", type: "address" },
    { name: "nonce", type: "bytes32" },
  ],
};

export function vrs(signature: Hex) {
  const { v, r, s } = parseSignature(signature);
  return [Number(v), r, s];
}

/** A buyer's run of really signed EVM payments. The test decides which are settled, and which it hears about. */
export async function startLedger() {
  const chain = stoppedLater(await LocalChain.start());
  const payer = await chain.newAccount(100_000_000n);
  await chain.client.setCode({ address: BATCHER, bytecode: extra("Batcher").code });
  await installPermit2(chain, payer);
  const folder = runFolder(chain.url);
  const client = newClient(payer);
  trace(client, { writer: folder.writer });

  async function call(address: Hex, abi, functionName: string, args: unknown[]) {
    const hash = await chain.client.writeContract({
      address,
      abi,
      functionName,
      args,
      account: payer,
      gas: 25_000_000n,
    });
    const { status } = await chain.client.waitForTransactionReceipt({ hash });
    if (status !== "success") throw new Error(`${functionName} reverted`);
    return hash;
  }
  async function signWith(signer, count: number, option = {}) {
    const payments = [];
    while (payments.length < count)
      payments.push(await signer.createPaymentPayload(offerOf({ extra: USDC_DOMAIN, ...option })));
    return payments;
  }

  return {
    ...{ chain, payer, client, call, wallet: payer.address as string, ...folder },
    sign: (count: number, option = {}) => signWith(client, count, option),
    signUntraced: (count: number, option = {}) => signWith(newClient(payer), count, option),
    signAuthorization: (message) =>
      payer.signTypedData({ domain, types: authorizationTypes, primaryType: "TransferWithAuthorization", message }),
    /** Payments of one mechanism, in one transaction. */
    settle(payments) {
      const target = payments[0].payload.permit2Authorization ? x402ExactPermit2ProxyAddress : USDC;
      return call(BATCHER, extra("Batcher").abi, "callEach", [target, payments.map(settlementCall)]);
    },
    /** The buyer hears that it was settled. */
    report: (paymentPayload, transaction: string) =>
      client.handlePaymentResponse({
        paymentPayload,
        requirements: paymentPayload.accepted ?? OPTION,
        settleResponse: settlementOf({ transaction }),
      }),
    async cancel({ payload: { authorization, permit2Authorization } }) {
      if (permit2Authorization) {
        const nonce = BigInt(permit2Authorization.nonce);
        const abi = parseAbi(["function invalidateUnorderedNonces(uint256 word, uint256 mask)"]);
        return call(PERMIT2_ADDRESS, abi, "invalidateUnorderedNonces", [nonce >> 8n, 1n << (nonce & 255n)]);
      }
      const message = { authorizer: authorization.from, nonce: authorization.nonce };
      const signature = await payer.signTypedData({
        domain,
        types: CANCEL_TYPES,
        primaryType: "CancelAuthorization",
        message,
      });
      return chain.send(payer, "cancelAuthorization", [message.authorizer, message.nonce, ...vrs(signature)]);
    },
    /** Plain transfers, with no x402 about them. */
    send: (amount: bigint) => chain.send(payer, "transfer", [BATCHER, amount]),
    receive: (amount: bigint) => chain.send(payer, "mint", [payer.address, amount]),
    balance: () => chain.balanceOf(payer.address),
  };
}

function settlementCall({ payload: { authorization, permit2Authorization, signature } }) {
  if (permit2Authorization) {
    const { from, permitted, nonce, deadline, witness } = permit2Authorization;
    const args = [{ permitted, nonce, deadline }, from, witness, signature];
    return encodeFunctionData({ abi: extra("Proxy").abi, functionName: "settle", args });
  }
  const { from, to, value, validAfter, validBefore, nonce } = authorization;
  const args = [from, to, value, validAfter, validBefore, nonce, ...vrs(signature)];
  return encodeFunctionData({
    abi: compile(TOKEN_SOURCE, "Token").abi,
    functionName: "transferWithAuthorization",
    args,
  });
}
