import { createRecorder } from "@haia-trace/core";
import { createFileEventWriter, runIdFromPath } from "@haia-trace/core/file";
import { CommandError, type ReportProgress, safeText, warn, withCommas } from "@haia-trace/kit";
import { ADAPTER } from "../capture/destination.js";
import type { Chain } from "./chain.js";
import { type Claim, claimOf } from "./claims.js";
import { connect } from "./endpoints.js";
import { type Finding, faulted, findingFrom, unchecked } from "./findings.js";
import { groupsOf } from "./group.js";
import { inquire, TakenTransfers } from "./inquiry.js";
import { networkName } from "./networks.js";
import { RpcFault } from "./rpc.js";
import { isFinal, type RunPayment, readPayments } from "./run-payments.js";

/** Each lot is written before the next is asked about, so a stopped run keeps what it learned. */
const LOT_SIZE = 200;

export interface ReconciledRun {
  run: string;
  path: string;
  /** In the order of the run. */
  findings: Finding[];
  appended: number;
  /** How many payments were put to an endpoint, and how many had none for their network. */
  asked: number;
  stranded: number;
}

/** Asks the chains about each run's payments, and appends to the run what is new. */
export async function reconcile(
  paths: readonly string[],
  endpoints: readonly string[],
  confirmations: number,
  progress: ReportProgress,
): Promise<ReconciledRun[]> {
  const chains = await connect(endpoints, confirmations);
  const runs: ReconciledRun[] = [];
  for (const path of paths) runs.push(await reconcileRun(path, chains, progress));
  return runs;
}

async function reconcileRun(
  path: string,
  chains: ReadonlyMap<number, Chain>,
  progress: ReportProgress,
): Promise<ReconciledRun> {
  const run = runIdFromPath(path);
  const payments = readPayments(path, ({ message }) => warn(message));
  const { findings, claims, taken, stranded } = sortOut(payments, chains);
  const journal = new Journal(path);
  try {
    for (const lot of lotsOf(claims)) {
      progress(`Reconciling ${safeText(run)}: ${withCommas(findings.size)} of ${withCommas(payments.length)} payments`);
      const learned = await inquireOrFault(chains.get((lot[0] as Claim).chainId) as Chain, lot, taken);
      await journal.append(learned);
      for (const finding of learned) findings.set(finding.payment, finding);
    }
  } finally {
    journal.close();
  }
  const inOrder = payments.map((payment) => findings.get(payment) as Finding);
  return { run, path, findings: inOrder, appended: journal.appended, asked: claims.length, stranded };
}

interface Sorted {
  /** For the payments that need no question, or allow none. */
  findings: Map<RunPayment, Finding>;
  claims: Claim[];
  taken: TakenTransfers;
  stranded: number;
}

function sortOut(payments: RunPayment[], chains: ReadonlyMap<number, Chain>): Sorted {
  const sorted: Sorted = { findings: new Map(), claims: [], taken: new TakenTransfers(), stranded: 0 };
  for (const payment of payments) {
    const { verdict } = payment;
    if (verdict && isFinal(verdict)) {
      sorted.findings.set(payment, findingFrom(payment, verdict));
      sorted.taken.add(payment, verdict.payload.transaction, verdict.payload.log_index);
      continue;
    }
    const claim = claimOf(payment);
    if (typeof claim === "string") sorted.findings.set(payment, unchecked(payment, claim));
    else if (chains.has(claim.chainId)) sorted.claims.push(claim);
    else {
      sorted.findings.set(payment, unchecked(payment, `no --rpc serves ${networkName(claim.chainId)}`));
      sorted.stranded++;
    }
  }
  return sorted;
}

/** Lots of one token on one chain, each close together in time so that few log queries cover it. */
function* lotsOf(claims: Claim[]): Generator<Claim[], void> {
  const inOrder = claims.toSorted((left, right) => left.payment.seenAt - right.payment.seenAt);
  for (const group of groupsOf(inOrder, ({ chainId, asset }) => `${chainId} ${asset}`)) {
    for (let start = 0; start < group.length; start += LOT_SIZE) yield group.slice(start, start + LOT_SIZE);
  }
}

async function inquireOrFault(chain: Chain, lot: Claim[], taken: TakenTransfers): Promise<Finding[]> {
  try {
    if (!chain.fault) return await inquire(chain, lot, taken);
  } catch (error) {
    if (!(error instanceof RpcFault)) throw error;
    chain.fault = error;
  }
  return lot.map((claim) => faulted(claim, chain.fault as RpcFault));
}

/** Appends findings to their run, and stops at the first that cannot be kept. */
class Journal {
  appended = 0;
  #fault: Error | undefined;
  readonly #writer: ReturnType<typeof createFileEventWriter>;
  readonly #recorder = createRecorder({ adapter: ADAPTER });

  constructor(path: string) {
    this.#writer = createFileEventWriter(path, (error) => {
      this.#fault ??= error;
    });
  }

  async append(findings: Finding[]): Promise<void> {
    for (const { payment, event } of findings) {
      if (!event || event.event_type === payment.verdict?.event_type) continue;
      this.#writer.write(this.#recorder.event({ ...event, context_id: payment.operation }));
      this.#stopOnFault();
      this.appended++;
    }
    await this.#writer.sync();
    this.#stopOnFault();
  }

  close(): void {
    this.#writer.close();
  }

  #stopOnFault(): void {
    if (!this.#fault) return;
    throw new CommandError(this.#fault.message, {
      cause: this.#fault,
      suggestion: "Free some disk space or check the permissions, then run this again. It goes on where it stopped.",
    });
  }
}
