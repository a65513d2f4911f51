import { eventsDir, warn } from "@haia-trace/kit";
import { createLedgerClient, type LedgerClient, type LedgerClientOptions } from "../client/client.js";
import { IntentRuns } from "./runs.js";

/** Lends `work` a client that records into the trace folder, and syncs what it recorded. */
export async function withClient(
  options: LedgerClientOptions,
  dir: string,
  work: (client: LedgerClient, runs: IntentRuns) => Promise<void>,
): Promise<void> {
  const warned = new Set<string>();
  const onError = ({ message }: Error): void => {
    if (!warned.has(message)) warn(message);
    warned.add(message);
  };
  const runs = new IntentRuns(eventsDir(dir), onError);
  try {
    await work(createLedgerClient({ ...options, writer: runs, history: () => runs.newEvents(), onError }), runs);
  } finally {
    await runs.flush();
    runs.close();
  }
}
