import { expect } from "chai";
import { cli } from "../../../support/cli.js";
import { filesIn } from "../../../support/folders.js";
import { stopAll } from "../support/cleanup.js";
import { rpcProxy } from "../support/rpc-proxy.js";
import { startWorld } from "../support/world.js";

const SECRETS = { rpc: "rpcKey7Hq2", query: "querysecret", header: "headerSecret9", cookie: "cookie5ecret" };

describe("x402 capture and secrets", () => {
  afterEach(stopAll);

  for (const method of ["eth_call", "eth_sendRawTransaction"]) {
    it(`stores no key and no part of a signature when ${method} meets a 429`, async () => {
      const seen: string[] = [];
      let signature = "";
      const world = await startWorld({
        async rpcFor(chain) {
          const proxy = await rpcProxy(
            chain.url,
            ([call]) => call.method === method && { status: 429, body: "slow down" },
          );
          return `${proxy.url}/v2/${SECRETS.rpc}`;
        },
        prepare({ client, facilitator }) {
          client.onAfterPaymentCreation(async ({ paymentPayload }) => {
            signature = String(paymentPayload.payload.signature);
          });
          const rethrow = async ({ result }) => {
            const text = result.invalidMessage ?? result.errorMessage;
            if (text) throw new RangeError(seen[seen.push(text) - 1]);
          };
          facilitator.onAfterVerify(rethrow).onAfterSettle(rethrow);
        },
      });
      const headers = { authorization: `Bearer ${SECRETS.header}`, cookie: `session=${SECRETS.cookie}` };
      expect(await world.buy(`/goods?api_key=${SECRETS.query}`, { headers })).to.be.oneOf([402, 502]);
      expect(seen.join(), "the SDK's own error").to.include(SECRETS.rpc).and.include(signature.slice(2, 66));
      expect(world.allVerdicts()).to.eql(["partial unknown", "partial unknown", "partial unknown"]);

      const proxy = await rpcProxy(world.chain.url);
      await world.chain.pass(600);
      const outputs = [
        await cli(["x402", "reconcile", "--all", "--dir", world.dir, "--rpc", `${proxy.url}/${SECRETS.rpc}`, "--json"]),
        await cli(["receipt", "show", "--run", "buyer", "--dir", world.dir]),
        await cli(["build", "--all", "--dir", world.dir]),
      ];
      expect(outputs[1].stdout).to.include("NOT PAID (verified)");
      const stored = JSON.stringify([filesIn(world.dir), outputs]).toLowerCase();
      const pieces = Array.from({ length: 118 }, (_, at) => signature.slice(at + 2, at + 14));
      for (const secret of [...Object.values(SECRETS), ...pieces]) expect(stored).not.to.include(secret.toLowerCase());
    });
  }
});
