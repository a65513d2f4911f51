// A buyer that knows nothing of haia-trace: `node untraced-buyer.mjs STACK URL...`.
// After fetch, a child buys with axios.
import { spawnSync } from "node:child_process";
import { wrapAxiosWithPayment } from "@x402/axios";
import { x402Client } from "@x402/core/client";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment } from "@x402/fetch";
import axios from "axios";
import { privateKeyToAccount } from "viem/accounts";

const [stack, ...urls] = process.argv.slice(2);
const client = new x402Client().register("eip155:*", new ExactEvmScheme(privateKeyToAccount(process.env.PRIVATE_KEY)));
const buy = {
  fetch: async (url) => (await wrapFetchWithPayment(fetch, client)(url)).text(),
  axios: async (url) => (await wrapAxiosWithPayment(axios.create({ proxy: false }), client).get(url)).data,
}[stack];

for (const url of urls) console.log(await buy(url).catch((error) => error.name));
if (stack === "fetch") spawnSync(process.execPath, [process.argv[1], "axios", ...urls], { stdio: "inherit" });
