import type { Job, JobsHook } from "@haia-trace/kit";
import { rpcFromEnvironment } from "@haia-trace/kit/rpc";

const hook: JobsHook = () => {
  const rpc = rpcFromEnvironment();
  return rpc.length === 0 ? [] : [reconcileJob(rpc), auditJob(rpc)];
};
export default hook;

function reconcileJob(rpc: string[]): Job {
  return {
    name: "x402 reconcile",
    everySeconds: 30,
    async run(book, signal) {
      const { connect, reconcileOpen } = await import("../reconcile/index.js");
      const { ReconcileSummary } = await import("../reconcile/summary.js");
      await book.refresh();
      const [chains, summary] = [await connect({ rpc, signal }), new ReconcileSummary()];
      for await (const outcomes of reconcileOpen(book, chains)) {
        for (const outcome of outcomes) summary.add(outcome);
        signal.throwIfAborted();
      }
      const shortfall = summary.shortfall(chains);
      if (shortfall) throw shortfall;
    },
  };
}

/** A transfer with no receipt is a finding of its own, so the job fails only if an audit cannot be relied on. */
function auditJob(rpc: string[]): Job {
  return {
    name: "x402 audit",
    everySeconds: 300,
    async run(book, signal) {
      const { bookmarksIn } = await import("../audit/bookmarks.js");
      const bookmarks = await bookmarksIn(book);
      if (bookmarks.length === 0) return;
      const { connect } = await import("../reconcile/index.js");
      const { auditHolding } = await import("../audit/audit.js");
      const { planFrom } = await import("../audit/plan.js");
      const { doubtIn } = await import("../audit/render.js");
      await book.refresh();
      const chains = await connect({ rpc, signal });
      const audits = [];
      for (const bookmark of bookmarks.filter(({ network }) => chains.readers.has(network))) {
        audits.push(await auditHolding(book, chains, planFrom(bookmark)));
      }
      const doubt = doubtIn(audits);
      if (doubt) throw doubt;
      const stranded = bookmarks.find(({ network }) => !chains.readers.has(network));
      if (stranded)
        throw new Error(chains.unusable[0]?.reason ?? `HAIA_TRACE_RPC has no endpoint for ${stranded.network}`);
    },
  };
}
