import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { x402Client } from "@x402/core/client";
import { x402Facilitator } from "@x402/core/facilitator";
import { HTTPFacilitatorClient, x402ResourceServer } from "@x402/core/server";
import { type FacilitatorEvmSigner, toFacilitatorEvmSigner } from "@x402/evm";
import { registerExactEvmScheme as registerBuyer } from "@x402/evm/exact/client";
import { registerExactEvmScheme as registerFacilitator } from "@x402/evm/exact/facilitator";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import express from "express";
import type { PrivateKeyAccount } from "viem/accounts";
import { type ChainClient, NETWORK } from "./chain.js";

// The official SDK's three parties, with nothing traced yet.

export interface Listening {
  url: string;
  stop(): void;
}

export async function listen(app: RequestListener): Promise<Listening> {
  const server = createServer(app).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

export function facilitatorSigner(client: ChainClient, confirmationTimeoutMs?: number): FacilitatorEvmSigner {
  const signer = { ...client, address: client.account?.address } as Parameters<typeof toFacilitatorEvmSigner>[0];
  return toFacilitatorEvmSigner(signer, { confirmationTimeoutMs });
}

export function newFacilitator(signer: FacilitatorEvmSigner): x402Facilitator {
  return registerFacilitator(new x402Facilitator(), { signer, networks: NETWORK });
}

export function serveFacilitator(facilitator: x402Facilitator): Promise<Listening> {
  const app = express().use(express.json());
  app.get("/supported", (_request, response) => response.json(facilitator.getSupported()));
  for (const step of ["verify", "settle"] as const) {
    app.post(`/${step}`, ({ body }, response) =>
      facilitator[step](body.paymentPayload, body.paymentRequirements).then(
        (result) => response.json(result),
        (error) => response.status(500).json({ error: error.message }),
      ),
    );
  }
  return listen(app);
}

export function newResourceServer(facilitatorUrl: string, timeoutMs?: number): x402ResourceServer {
  const facilitator = new HTTPFacilitatorClient({ url: facilitatorUrl, timeoutMs });
  return new x402ResourceServer(facilitator).register(NETWORK, new ExactEvmScheme());
}

export function newClient(signer: PrivateKeyAccount): x402Client {
  return registerBuyer(new x402Client(), { signer });
}
