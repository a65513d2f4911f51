import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, spellingHint } from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import { guideTo } from "./guide.js";
import { agentUriOf, capabilityOf, createIssuer, type Issuer } from "./issuer.js";
import { SandboxLedger } from "./ledger.js";
import { agentPlane } from "./routes.js";
import { type Holding, readWorld } from "./world.js";

export interface SandboxOptions {
  /** The path of a world file. */
  world?: string | undefined;
  party?: string | undefined;
  port?: number | undefined;
}

export interface Sandbox {
  config: { baseUrl: string; agentUri: string; attestation: string };
  guide: string;
  /** By name. */
  ids: Record<"accounts" | "usages", Record<string, string>>;
  ledger: SandboxLedger;
  issuer: Issuer;
  close(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const world = readWorld(options.world);
  const parties = Object.keys(world.parties);
  const party = options.party ?? (parties[0] as string);
  if (!parties.includes(party)) throw new CommandError(`there is no party "${party}"${spellingHint(party, parties)}`);

  const issuer = await createIssuer();
  const agentUri = agentUriOf(party);
  const capabilities = (world.parties[party]?.actions ?? [undefined]).map((action) => capabilityOf(party, action));
  const attestation = await issuer.issue({ agent_uri: agentUri, capabilities });

  const ledger = new SandboxLedger(world, issuer);
  const server = createServer(agentPlane(ledger)).listen(options.port ?? 0, "127.0.0.1");
  await once(server, "listening").catch((cause: unknown) => {
    throw new CommandError(messageOf(cause), { cause, suggestion: "Choose another --port, or leave it out." });
  });
  return {
    config: { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, agentUri, attestation },
    guide: guideTo(world, party),
    ids: { accounts: idsByName(world.accounts), usages: idsByName(world.usages) },
    ledger,
    issuer,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function idsByName(holdings: readonly Holding[]): Record<string, string> {
  return Object.fromEntries(holdings.map(({ name, id }) => [name, id]));
}
