import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Book } from "@haia-trace/book";
import { messageOf } from "@haia-trace/core/adapter";
import { CommandError, eventsDir, safeText, warn } from "@haia-trace/kit";
import { UUID } from "../api-access.js";
import { createMemoryDedupeStore, type DedupeStore } from "../webhook/dedupe.js";
import { createWebhookHandler } from "../webhook/handler.js";
import { deliveredEventIds } from "./delivered.js";
import { openRunFile } from "./run-file.js";
import { type RunningServer, type ServerOptions, startServer } from "./server.js";
import { chooseTrust, type TrustOptions } from "./trust.js";

export interface ListenerOptions extends TrustOptions, Omit<ServerOptions, "handler"> {
  run: string;
  subscriptions: readonly string[] | undefined;
  withBook<Result>(work: (book: Book) => Promise<Result>): Promise<Result>;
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
  const { write, close } = await openRunFile(path);
  const dedupe = await dedupeFor(path, options);
  const handler = createWebhookHandler({ ...verifiers, subscriptions, write, dedupe });
  const server = await startServer({ ...options, handler });
  return { url: server.url, path, circleKeys, stop: () => server.stop().then(close) };
}

/** Knows what the run already holds. Without the book a redelivery is only written again, so recording goes on. */
async function dedupeFor(path: string, { withBook }: ListenerOptions): Promise<DedupeStore> {
  const dedupe = createMemoryDedupeStore();
  if (statSync(path).size === 0) return dedupe;
  try {
    for (const id of await withBook((book) => deliveredEventIds(book, basename(path, ".ndjson")))) dedupe.firstSeen(id);
  } catch (error) {
    warn(`recording without the book, which cannot be read: ${safeText(messageOf(error), 400)}`);
  }
  return dedupe;
}

function runPath({ dir, run }: ListenerOptions): string {
  if (/^\w[\w.-]*$/.test(run)) return join(eventsDir(dir), `${run.replace(/\.ndjson$/, "")}.ndjson`);
  throw new CommandError("--run must be a name made of letters, digits, dots, dashes and underscores", {
    suggestion: "Use --dir to choose the folder.",
  });
}
