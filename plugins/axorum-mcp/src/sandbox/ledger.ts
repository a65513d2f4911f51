import type { AgentOutcome, ObligationInstance, ObligationsResponse, Verdict } from "@axorum/client";
import { type Intent, totalsOf } from "../intent/contract.js";
import { Books } from "./books.js";
import type { Envelope } from "./envelope.js";
import { agentUriOf, capabilityOf, grants, type Issuer } from "./issuer.js";
import { rejection, unlawful } from "./rejection.js";
import { idFromName, type Rule, sha256, type World } from "./world.js";

type Outcome = AgentOutcome & { replayed: boolean; reason?: string };

const VERDICTS: Record<Rule["effect"], Verdict> = {
  permit: "Permitted",
  forbid: "ForbiddenRejected",
  record: "ForbiddenRecorded",
  oblige: "ObligatedPending",
};

/** Our reading of how the Axorum agent plane judges and records, in memory. */
export class SandboxLedger {
  readonly books: Books;
  readonly #issuer: Issuer;
  readonly #partyOfAgent: Map<string, string>;
  readonly #records = new Map<string, { party: string; contentHash: string; outcome: Outcome }>();
  readonly #obligations = new Map<string, ObligationInstance>();
  #rules: readonly Rule[] = [];
  #policy: string | null = null;

  constructor(world: World, issuer: Issuer) {
    this.books = new Books(world);
    this.#issuer = issuer;
    this.#partyOfAgent = new Map(Object.keys(world.parties).map((party) => [agentUriOf(party), party]));
    this.activate(world.rules);
  }

  get policy(): string | null {
    return this.#policy;
  }

  /** With no rules, no policy is in force. */
  activate(rules: readonly Rule[]): void {
    this.#rules = rules;
    this.#policy = rules.length > 0 ? idFromName("pol", JSON.stringify(rules)) : null;
  }

  async partyOfReader(token: string): Promise<string> {
    return this.#partyOf((await this.#issuer.verify(token)).agent_uri);
  }

  async submit(envelope: Envelope): Promise<Outcome> {
    const party = await this.#authorise(envelope);
    // Nothing is awaited from here on, so two attempts under one id cannot both commit.
    const replay = this.#replay(envelope, party);
    if (replay) return replay;
    this.#checkPin(envelope.policy);
    const post = this.books.prepare(envelope.intent);
    const outcome = this.#judge(envelope, party);
    if (outcome.posted) post();
    this.#records.set(envelope.transaction, { party, contentHash: envelope.contentHash, outcome });
    return outcome;
  }

  transaction(id: string, party: string): object {
    const record = this.#records.get(id);
    if (record?.party !== party) throw rejection(404, "unknown_transaction", "No such transaction.");
    const { transaction, posted, verdict, policy, justification_hash } = record.outcome;
    return { transaction, posted, verdict, policy, justification_hash };
  }

  obligations(party: string): ObligationsResponse {
    const actor = idFromName("party", party);
    return { actor, pending: [...this.#obligations.values()].filter((duty) => duty.actor === actor) };
  }

  #partyOf(uri: string): string {
    const party = this.#partyOfAgent.get(uri);
    if (party === undefined) throw rejection(401, "unknown_agent", "The agent is not bound to a party.", { uri });
    return party;
  }

  async #authorise({ agent, attestation, intent }: Envelope): Promise<string> {
    const party = this.#partyOf(agent);
    const claims = await this.#issuer.verify(attestation);
    const needed = capabilityOf(party, intent.action);
    if (claims.agent_uri !== agent) throw rejection(403, "attestation", "The attestation is for another agent.");
    if (!grants(claims, needed)) throw rejection(403, "attestation", `The attestation does not grant ${needed}.`);
    return party;
  }

  #replay({ transaction, contentHash }: Envelope, party: string): Outcome | undefined {
    const record = this.#records.get(transaction);
    if (!record) return undefined;
    if (record.party === party && record.contentHash === contentHash) return { ...record.outcome, replayed: true };
    throw rejection(409, "transaction_reused", "The id is already recorded with other content.");
  }

  #checkPin(pinned: string): void {
    const active = this.#policy;
    if (active === null) throw rejection(409, "no_active_policy", "No policy is in force.");
    if (active !== pinned) throw rejection(409, "stale_policy", "Another policy is in force.", { pinned, active });
  }

  #judge({ intent, transaction, policy }: Envelope, party: string): Outcome {
    const met = this.#obligationsMet(intent, party);
    const rule = this.#rules.find((candidate) => fits(candidate, intent));
    const winning = rule ? idFromName("rule", JSON.stringify(rule)) : null;
    const effect = rule?.effect ?? "forbid";
    const verdict = effect === "permit" && met.length > 0 ? "ObligatedFulfilled" : VERDICTS[effect];
    const posted = effect !== "forbid";

    const discharged = posted ? met : [];
    for (const id of discharged) this.#obligations.delete(id);
    const created = rule?.duty && winning ? [this.#oblige(party, rule.duty, winning, transaction)] : [];

    const obligations = { created, discharged, violated: [] };
    const trail = { applied: winning ? [winning] : [], defeated: [], delegation: [], evidence: intent.evidence ?? [] };
    return {
      transaction,
      verdict,
      posted,
      policy,
      justification_hash: sha256(intent.justification),
      obligations_pending: this.obligations(party).pending,
      provenance: { Recorded: { ...trail, obligations, policy, verdict, winning } },
      replayed: false,
      ...(!posted && { reason: rule ? `a rule forbids ${intent.action}` : `no rule permits this ${intent.action}` }),
    };
  }

  #obligationsMet({ fulfills = [], action }: Intent, party: string): string[] {
    for (const id of fulfills) {
      const duty = this.#obligations.get(id);
      if (duty?.actor !== idFromName("party", party) || duty.action.action !== action) {
        throw unlawful(`${id} is not an open obligation of this party to ${action}.`);
      }
    }
    return fulfills;
  }

  #oblige(party: string, duty: string, rule: string, transaction: string): string {
    const id = idFromName("obl", transaction);
    const [actor, anchor] = [idFromName("party", party), BigInt(this.#records.size)];
    const action = { action: duty, bindings: {} };
    this.#obligations.set(id, { id, actor, action, rule, anchor, deadline: null, state: "Active" });
    return id;
  }
}

function fits({ action, currency, up_to }: Rule, intent: Intent): boolean {
  if (action !== intent.action) return false;
  return [...totalsOf(intent.entries, "Debit")].every(
    ([code, total]) => (currency ?? code) === code && total <= BigInt(up_to ?? total),
  );
}
