import { isWord, RpcFault, type Tip } from "@haia-trace/kit/rpc";
import { faulted, namedTransaction, orFaulted, unsupported } from "../chain/answers.js";
import { chunksOf } from "../chain/group.js";
import type { Answer, TakenTransfers } from "../chain/reader.js";
import type { Claim } from "./claims.js";
import {
  type Inquiry,
  judgeByNameAlone,
  judgeNamedTransfer,
  judgeSpending,
  judgeSpent,
  judgeUnspent,
  logsOf,
  type Named,
  spendingOf,
} from "./judge.js";
import type { EvmNode } from "./node.js";
import { type Authorized, isAuthorized, readSpent } from "./nonces.js";
import { filterFor, SpendingSearch } from "./search.js";
import { sweep } from "./sweep.js";

const CLAIMS_AT_ONCE = 50;

/** Asks about payments in one token, the cheapest way first, and gives each answer before it asks for more. */
export async function* inquire(
  node: EvmNode,
  tip: Tip,
  claims: [Claim, ...Claim[]],
  taken: TakenTransfers,
): AsyncGenerator<Answer[], void> {
  const search = new SpendingSearch(node, tip.head, filterFor(claims[0].asset, claims.filter(isAuthorized)));
  const inquiry = { ...tip, node, taken, search };

  const swept = await sweep(node, claims);
  yield await Promise.all(Array.from(swept, ([claim, spending]) => judgeSpending(inquiry, claim, spending)));

  const spentElsewhere: Authorized[] = [];
  const unswept = claims.filter((claim) => !swept.has(claim));
  for (const chunk of chunksOf(unswept, CLAIMS_AT_ONCE)) {
    const { answers, unexplained } = await readTransactions(inquiry, chunk);
    yield answers;
    yield await readNonces(inquiry, unexplained, spentElsewhere);
  }
  for (const claim of spentElsewhere) yield [await orFaulted(claim, judgeSpent(inquiry, claim))];
}

async function readTransactions(
  inquiry: Inquiry,
  claims: Claim[],
): Promise<{ answers: Answer[]; unexplained: Map<Authorized, Named> }> {
  const receipts = await inquiry.node.receipts(claims.map(namedTransaction).filter(isWord));
  const answers: Answer[] = [];
  const unexplained = new Map<Authorized, Named>();
  for (const claim of claims) {
    const named = receipts.get(namedTransaction(claim) ?? "");
    const spending = spendingOf(claim, logsOf(claim, named));
    if (spending) answers.push(await orFaulted(claim, judgeSpending(inquiry, claim, spending, named)));
    else if (isAuthorized(claim)) unexplained.set(claim, named);
    else answers.push(await orFaulted(claim, judgeByNameAlone(inquiry, claim, named)));
  }
  return { answers, unexplained };
}

/** Answers for those that a nonce's state decides. The rest are added to `spentElsewhere`. */
async function readNonces(
  inquiry: Inquiry,
  claims: Map<Authorized, Named>,
  spentElsewhere: Authorized[],
): Promise<Answer[]> {
  const spent = await readSpent(inquiry.node, [...claims.keys()], inquiry.head.number);
  const answers: Answer[] = [];
  for (const [claim, named] of claims) {
    const answer = await orFaulted(claim, judgeByNonce(inquiry, claim, named, spent.get(claim)));
    if (answer) answers.push(answer);
    else spentElsewhere.push(claim);
  }
  return answers;
}

async function judgeByNonce(
  inquiry: Inquiry,
  claim: Authorized,
  named: Named,
  isSpent: boolean | undefined | RpcFault,
): Promise<Answer | undefined> {
  if (isSpent instanceof RpcFault) return faulted(claim, isSpent);
  if (isSpent === false) return judgeUnspent(inquiry, claim, named);
  if (isSpent) return claim.authorization.kind === "permit2" ? judgeNamedTransfer(inquiry, claim, named) : undefined;
  if (isWord(namedTransaction(claim))) return judgeByNameAlone(inquiry, claim, named);
  return unsupported(claim, "its contract does not say whether the nonce was used");
}
