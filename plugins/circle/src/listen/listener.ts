import { join } from "node:path";
import { CommandError, eventsDir } from "@haia-trace/kit";
import { UUID } from "../api-access.js";
import { createWebhookHandler } from "../webhook/handler.js";
import { openRunFile } from "./run-file.js";
import { type RunningServer, type ServerOptions, startServer } from "./server.js";
import { chooseTrust, type TrustOptions } from "./trust.js";

export interface ListenerOptions extends TrustOptions, Omit<ServerOptions, "handler"> {
  run: string;
  subscriptions: readonly string[] | undefined;
}

export interface Listener extends RunningServer {
  path: string;
  circleKeys: string | undefined;
}

export async function startListener(options: ListenerOptions): Promise<Listener> {
  const path = runPath(options);
  const { subscriptions } = options;
  if (subscriptions?.some((id) => !UUID.test(id.trim()))) {
    throw new CommandError("a --subscription is not a UUID", {
      suggestion: "Give the id of the webhook subscription.",
    });
  }
  const { circleKeys, ...verifiers } = await chooseTrust(options);
  const { write, dedupe, close } = await openRunFile(path);
  const handler = createWebhookHandler({ ...verifiers, subscriptions, write, dedupe });
  const server = await startServer({ ...options, handler });
  return { url: server.url, path, circleKeys, stop: () => server.stop().then(close) };
}

function runPath({ dir, run }: ListenerOptions): string {
  if (/^\w[\w.-]*$/.test(run)) return join(eventsDir(dir), `${run.replace(/\.ndjson$/, "")}.ndjson`);
  throw new CommandError("--run must be a name made of letters, digits, dots, dashes and underscores", {
    suggestion: "Use --dir to choose the folder.",
  });
}
