import type { Database } from "@haia-trace/book";
import { messageOf } from "@haia-trace/core/errors";
import type { PostAlert } from "./alerts/endpoint.js";
import { type TurnEnd, takeTurn } from "./leases.js";
import { logFault } from "./log.js";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

interface Alert {
  id: string;
  body: string;
}

/** Gives the function that posts the waiting alerts in order. One leaves the outbox only when the endpoint took it. */
export function createCourier(database: Database, post: PostAlert, stopping: AbortSignal): () => Promise<void> {
  let failures = 0;

  async function oldest(): Promise<Alert | undefined> {
    return (
      await database.read((sql) => sql.all<Alert>("SELECT id, body FROM serve_outbox ORDER BY place LIMIT 1"))
    )[0];
  }

  async function deliver(leaseLost: AbortSignal): Promise<TurnEnd> {
    for (let alert = await oldest(); alert && !leaseLost.aborted && !stopping.aborted; alert = await oldest()) {
      const { id, body } = alert;
      try {
        await post(id, body);
      } catch (error) {
        logFault(`an alert was not delivered, and will be sent again: ${messageOf(error)}`);
        return { restMs: Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS), succeeded: false };
      }
      failures = 0;
      await database.write((sql) => sql.run("DELETE FROM serve_outbox WHERE id = ?", id));
    }
    return { restMs: 0, succeeded: true };
  }

  return async () => {
    if (await oldest()) await takeTurn(database, "alerts", deliver);
  };
}
