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
import { chainIdOf, networkName } from "./networks.js";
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
  const { findings, open, taken, stranded } = sortOut(payments, chains);
  const journal = new Journal(path);
  try {
    for (const lot of lotsOf(open)) {
      progress(`Reconciling ${safeText(run)}: ${withCommas(findings.size)} of ${withCommas(payments.length)} payments`);
      const learned = await inquireOrFault(chains.get((lot[0] as Claim).chainId) as Chain, lot, taken);
      await journal.append(learned);
      for (const finding of learned) findings.set(finding.payment, { ...finding, event: undefined });
    }
  } finally {
    journal.close();
  }
  const inOrder = payments.map((payment) => findings.get(payment) as Finding);
  return { run, path, findings: inOrder, appended: journal.appended, asked: open.length, stranded };
}

interface Sorted {
  /** For the payments that need no question, or allow none. */
  findings: Map<RunPayment, Finding>;
  /** Those to ask about. Their claims are made again a lot at a time, which takes less memory than keeping them. */
  open: RunPayment[];
  taken: TakenTransfers;
  stranded: number;
}

function sortOut(payments: RunPayment[], chains: ReadonlyMap<number, Chain>): Sorted {
  const sorted: Sorted = { findings: new Map(), open: [], taken: new TakenTransfers(), stranded: 0 };
  for (const payment of payments) {
    const { verdict } = payment;
    if (verdict && isFinal(verdict, payment)) {
      sorted.findings.set(payment, findingFrom(payment, verdict));
      sorted.taken.add(payment, verdict.transaction, verdict.logIndex);
      continue;
    }
    const claim = claimOf(payment);
    if (typeof claim === "string") sorted.findings.set(payment, unchecked(payment, claim));
    else if (chains.has(claim.chainId)) sorted.open.push(payment);
    else {
      sorted.findings.set(payment, unchecked(payment, `no --rpc serves ${networkName(claim.chainId)}`));
      sorted.stranded++;
    }
  }
  return sorted;
}

/** Lots of one token on one chain, each close together in time so that few log queries cover it. */
function* lotsOf(open: RunPayment[]): Generator<Claim[], void> {
  const inOrder = open.toSorted((left, right) => left.seenAt - right.seenAt);
  for (const group of groupsOf(inOrder, ({ network = "", asset }) => `${chainIdOf(network)} ${asset}`)) {
    for (let start = 0; start < group.length; start += LOT_SIZE) {
      yield group.slice(start, start + LOT_SIZE).map(claimOf) as Claim[];
    }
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
      if (!event || event.event_type === payment.verdict?.type) continue;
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
