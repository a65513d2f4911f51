import { messageOf } from "@haia-trace/core/adapter";
import { dropProvenMargins } from "./margins.js";
import type { Settings } from "./options.js";

export const NO_ENDPOINT = "The guard has no `rpc` to ask the chain with.";

const LONGEST_INQUIRY_MS = 30_000;
/** A caller is waiting, so a provider's limit by the minute is not waited out. */
const PATIENCE_MS = 5000;

/** Asks the chain about payments, and leaves its answers in the book. It never throws, but gives why it could not ask. */
export async function askChain(
  { book, rpc, confirmations }: Settings,
  operations: readonly string[],
  withinMs: number = LONGEST_INQUIRY_MS,
): Promise<string | undefined> {
  if (operations.length === 0) return undefined;
  if (rpc.length === 0) return NO_ENDPOINT;
  let trouble: string | undefined;
  try {
    const [{ connect }, { askChains }] = await Promise.all([
      import("../reconcile/connect.js"),
      import("../reconcile/ask.js"),
    ]);
    const chains = await connect({
      rpc,
      confirmations,
      signal: AbortSignal.timeout(withinMs),
      patienceMs: PATIENCE_MS,
    });
    for await (const outcomes of askChains(book, chains, { operations: [...operations] })) {
      trouble ??= outcomes.find(({ state }) => state === "unchecked")?.reason;
    }
    await book.write(dropProvenMargins);
  } catch (error) {
    trouble = messageOf(error);
  }
  return trouble && `The chain could not be asked: ${trouble.replaceAll("--rpc", "rpc").replace(/\.$/, "")}.`;
}
