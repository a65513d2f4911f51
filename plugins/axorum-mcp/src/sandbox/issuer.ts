import { PublicProtocol } from "paseto";
import { GenerateKeyPairFactory, SignFactory, VerifyFactory } from "paseto/v4/public";
import { SANDBOX_HOST } from "../client/config.js";
import { rejection } from "./rejection.js";
import { idFromName } from "./world.js";

export interface Claims {
  agent_uri: string;
  capabilities: string[];
  iat?: string;
  exp?: string;
}

export interface Issuer {
  issue(claims: Claims): Promise<string>;
  verify(token: string): Promise<Claims>;
}

const LIFETIME_MS = 30 * 86_400_000;
const A_THOUSAND_YEARS = 1000 * 365 * 86_400;

export function agentUriOf(party: string): string {
  return `agent://${SANDBOX_HOST}/${capabilityOf(party)}/${idFromName("party", party).replace("party", "agent")}`;
}

/** The capability that an action needs. With no action, the prefix that covers them all. */
export function capabilityOf(party: string, action?: string): string {
  return (action === undefined ? party : `${party}/${action}`).replaceAll("_", "-");
}

export function grants({ capabilities }: Claims, needed: string): boolean {
  return capabilities.some((held) => `${needed}/`.startsWith(`${held}/`));
}

/** A trust root with a key that lives as long as the process. */
export async function createIssuer(): Promise<Issuer> {
  const v4 = new PublicProtocol(GenerateKeyPairFactory, SignFactory, VerifyFactory);
  const { publicKey, secretKey } = await v4.GenerateKeyPair();
  return {
    issue(claims): Promise<string> {
      const exp = new Date(Date.now() + LIFETIME_MS).toISOString();
      return v4.Sign(secretKey, { iss: SANDBOX_HOST, jti: crypto.randomUUID(), exp, ...claims });
    },
    async verify(token): Promise<Claims> {
      // The library refuses a future `iat`, which Axorum accepts. Its one tolerance covers `exp` too, so we check that.
      const { claims } = await v4
        .Verify(publicKey, token, { issuer: SANDBOX_HOST, clockTolerance: A_THOUSAND_YEARS })
        .catch(() => {
          throw rejection(403, "attestation", "This sandbox did not issue the attestation. Each start has a new key.");
        });
      if (Date.parse(String(claims.exp)) > Date.now()) return claims as unknown as Claims;
      throw rejection(403, "attestation", `The attestation expired at ${claims.exp}.`);
    },
  };
}
