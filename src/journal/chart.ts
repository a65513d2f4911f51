import type { Glossary, Payment, Unit } from "@haia-trace/book";
import { identityKey } from "@haia-trace/book/keys";
import type { Movement } from "@haia-trace/core";
import type { AccountMap, AccountRole, AccountRules } from "./account-map.js";
import type { Commodity, Entry } from "./entry.js";
import { accountLevel, commodityOf, partyLevel } from "./names.js";

type Lookup = (party: string | undefined, payment: Payment) => string | undefined;

/** The chart of accounts: which accounts and commodity a movement is posted to. */
export class Chart {
  readonly #map: AccountMap;
  readonly #glossary: Glossary;
  readonly #mappedWallets: Map<string, string>;
  readonly #ownWallets: Set<string>;
  readonly #expense: Lookup;
  readonly #income: Lookup;
  readonly #commodities = new Map<string, Commodity>();
  readonly #wallets = new Map<string, string>();

  constructor(map: AccountMap, glossary: Glossary, auditedWallets: readonly string[]) {
    this.#map = map;
    this.#glossary = glossary;
    this.#mappedWallets = tableOf(map.wallets, identityKey);
    this.#ownWallets = new Set([...this.#mappedWallets.keys(), ...auditedWallets.map(identityKey)]);
    this.#expense = lookupIn(map.out);
    this.#income = lookupIn(map.in);
  }

  account(role: AccountRole): string {
    return String(this.#map.accounts[role]);
  }

  commodity(unit: Unit): Commodity {
    const key = `${unit.asset}\n${unit.network}\n${unit.template}`;
    const commodity = this.#commodities.get(key) ?? commodityOf(unit);
    this.#commodities.set(key, commodity);
    return commodity;
  }

  wallet(address: string | undefined, network: string | null): string {
    const key = `${identityKey(address ?? "")}\n${network}`;
    const account = this.#wallets.get(key) ?? this.#nameWallet(address, network);
    this.#wallets.set(key, account);
    return account;
  }

  #nameWallet(address: string | undefined, network: string | null): string {
    const place = network === null ? "" : `${accountLevel(this.#glossary.networkName(network))}:`;
    const name = address === undefined ? "Unnamed" : partyLevel(address);
    return this.#mappedWallets.get(identityKey(address ?? "")) ?? `Assets:Wallets:${place}${name}`;
  }

  /** Whether the map has so far sent several wallets, or one on several networks, to this account. */
  isShared(account: string): boolean {
    return [...this.#wallets.values()].filter((other) => other === account).length > 1;
  }

  isBetweenOthers({ debit }: Entry): boolean {
    return debit.startsWith(`${this.account("others")}:`);
  }

  /** The account to debit and the account to credit. Money that did not move has none. */
  post(payment: Payment, { state, payer, payee }: Movement): [debit: string, credit: string] | undefined {
    const { direction, network } = payment;
    const isOurs = (party: string | undefined, way: "out" | "in"): boolean =>
      direction === way ||
      direction === "internal" ||
      (party !== undefined && this.#ownWallets.has(identityKey(party)));
    const [isFromUs, isToUs] = [isOurs(payer, "out"), isOurs(payee, "in")];

    if (state === "not_paid") return undefined;
    if (state === "unknown") {
      const [suspense, unconfirmed] = [this.account("suspense"), this.account("unconfirmed")];
      return isToUs && !isFromUs ? [unconfirmed, suspense] : [suspense, unconfirmed];
    }
    if (!isFromUs && !isToUs) {
      const from = `${this.account("others")}:From`;
      return [state === "refunded" ? from : `${this.account("others")}:To`, from];
    }

    const from = isFromUs ? this.wallet(payer, network) : (this.#income(payer, payment) ?? this.account("income"));
    const to = isToUs ? this.wallet(payee, network) : (this.#expense(payee, payment) ?? this.account("expenses"));
    switch (state) {
      case "paid":
        return [to, from];
      case "promised":
        return [isToUs ? this.account("receivable") : to, isFromUs ? this.account("payable") : from];
      case "held":
        return [this.account("escrow"), isFromUs ? from : this.account("unearned")];
      // It went and came back. The book's `paid` is already without it, so it must not lower the expense again.
      case "refunded":
        return isFromUs ? [from, from] : [to, to];
    }
  }
}

/** The party decides first, then the host, then the first tag that fits. */
function lookupIn({ payees, payers, hosts, tags }: AccountRules = {}): Lookup {
  const byParty = tableOf(payees ?? payers, identityKey);
  const byHost = tableOf(hosts, (host) => host.toLowerCase());
  const byTag = [...tableOf(tags, (tag) => tag)].map(([tag, account]) => {
    const split = tag.indexOf("=");
    return { name: tag.slice(0, split), value: tag.slice(split + 1), account };
  });
  return (party, payment) =>
    byParty.get(identityKey(party ?? "")) ??
    byHost.get(payment.host ?? "") ??
    byTag.find(({ name, value }) => payment.tags[name] === value)?.account;
}

function tableOf(table: Record<string, string> = {}, keyOf: (name: string) => string): Map<string, string> {
  return new Map(Object.entries(table).map(([name, account]) => [keyOf(name), String(account)]));
}
