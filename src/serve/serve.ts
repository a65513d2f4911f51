import { setFlagsFromString } from "node:v8";
import type { Book } from "@haia-trace/book";
import { messageOf } from "@haia-trace/core/errors";
import { openBookWith } from "@haia-trace/kit/book";
import { getRequestListener } from "@hono/node-server";
import { createApp } from "./app.js";
import { type Listener, listen } from "./listener.js";
import { logFault } from "./log.js";
import { createQuestions } from "./questions.js";
import { createLinkToken } from "./sessions.js";
import { keepUp, type UpkeepSettings } from "./upkeep.js";

export interface ServeSettings extends UpkeepSettings {
  host: string;
  port: number;
  wantsLink: boolean;
}

export interface Serving {
  url: string;
  signInUrl?: string;
  /** Where the book is, with no password. */
  label: string;
  /** Finishes what is under way. */
  stop(): Promise<void>;
}

/** Under the 30 seconds after which Kubernetes kills. */
const LONGEST_STOP_MS = 25_000;

export async function startServing({ host, port, wantsLink, ...upkeep }: ServeSettings): Promise<Serving> {
  // On a large machine V8 lets garbage grow to several times the live heap before it collects.
  setFlagsFromString("--heap-growing-percent=30");
  // Checked here, where a wrong setting can still stop the command.
  if (upkeep.alerts) (await import("./alerts/endpoint.js")).createEndpoint(upkeep.alerts);

  const book = await openBookWith(upkeep.bookOptions);
  const questions = createQuestions(upkeep.bookOptions);
  let listener: Listener;
  try {
    book.assertWritable();
    listener = await listen(host, port, getRequestListener(createApp(book, questions).fetch));
  } catch (error) {
    await book.close();
    throw error;
  }
  const signInUrl = wantsLink ? await signInUrlOf(book, listener.url) : undefined;
  const [stopping, deadline] = [new AbortController(), new AbortController()];
  const upkeepEnded = keepUp(upkeep, stopping.signal, deadline.signal);

  async function stop(): Promise<void> {
    const timer = setTimeout(() => deadline.abort(), LONGEST_STOP_MS);
    stopping.abort();
    await Promise.all([listener.close(deadline.signal), upkeepEnded]);
    clearTimeout(timer);
    await questions.close();
    await book.close();
  }
  return { url: listener.url, signInUrl, label: book.database.label, stop };
}

/** A book that cannot be written to, as on a full disk, can still be read with a key. */
async function signInUrlOf({ database }: Book, url: string): Promise<string | undefined> {
  try {
    return `${url}/sign-in?token=${await createLinkToken(database)}`;
  } catch (error) {
    logFault(`could not make a sign-in link: ${messageOf(error)}`);
    return undefined;
  }
}
