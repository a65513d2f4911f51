import { join } from "node:path";
import { createFileEventWriter } from "haia-trace/file";
import { connect, reconcileOpen } from "../../../../plugins/x402/src/reconcile/index.js";
import { cli } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { inBook, listOf } from "./books.js";
import { verdictOf } from "./receipts.js";

/** A trace folder with one buyer's run, and the ways to ask a chain about it. */
export function runFolder(chainUrl: string) {
  const dir = tempDir();
  const path = join(dir, "events", "run.ndjson");
  const receipts = () =>
    inBook(dir, async (book) =>
      (await listOf(book.receipts({ template: "x402-buyer" }))).map(({ receipt }) => receipt),
    );

  /** Through the binary, with `--json`. */
  async function command(...args: string[]) {
    const outcome = await cli([...args, "--dir", dir, "--json"]);
    return { ...outcome, ...(outcome.stdout && JSON.parse(outcome.stdout)) };
  }
  return {
    ...{ dir, path, receipts, command },
    writer: createFileEventWriter(path),
    /** Such as "paid verified", for each receipt. */
    states: async () => (await receipts()).map((receipt) => verdictOf(receipt).replace(/^\w+ /, "")),
    findings: () => inBook(dir, async (book) => (await listOf(book.findings())).map(({ kind }) => kind)),
    /** In process. Gives the outcomes of the payments that were open, in no set order. */
    reconcile: (url = chainUrl, options = {}) =>
      inBook(dir, async (book) => {
        await book.refresh();
        return (await listOf(reconcileOpen(book, await connect({ rpc: [url], ...options })))).flat();
      }),
  };
}
