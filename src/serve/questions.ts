import { MessageChannel, type MessagePort, type Worker } from "node:worker_threads";
import type { BookOptions } from "@haia-trace/kit";
import { overloaded, Refusal } from "./refusal.js";
import { exitOf, startThread } from "./threads.js";

export interface Question {
  topic: "report" | "findings" | "receipts" | "metrics" | "page";
  /** An operation's id, or the name of the page's data. */
  subject: string;
  query: string;
}

/** The thread sends one for each message that it gets on the question's port. */
export type Reply =
  { bytes: Uint8Array; isLast: boolean } | { status: Refusal["status"]; message: string; cause?: string };

export interface Questions {
  /** Rejects with a `Refusal` if the answer cannot begin. A stream that cannot go on breaks off. */
  ask(question: Question): Promise<Uint8Array | ReadableStream<Uint8Array>>;
  close(): Promise<void>;
}

const MOST_AT_ONCE = 16;
/** An answer holds a snapshot of the book, so a client that stops reading loses it. */
const PATIENCE_MS = 30_000;

/** Answers questions on a thread of their own, because SQLite blocks its thread for as long as a query takes. */
export function createQuestions(bookOptions: BookOptions): Questions {
  let thread: Worker | undefined;
  let underWay = 0;

  function open(question: Question): MessagePort {
    if (underWay >= MOST_AT_ONCE) throw overloaded();
    thread ??= startThread("questions", bookOptions).once("exit", () => {
      thread = undefined;
    });
    const { port1, port2 } = new MessageChannel();
    thread.postMessage({ question, port: port2 }, [port2]);
    underWay++;
    return port1.once("close", () => underWay--);
  }

  return {
    async ask(question) {
      const port = open(question);
      const next = replyReader(port);
      const first = await next();
      if (first.isLast) return first.bytes;
      return new ReadableStream({
        start: (stream) => stream.enqueue(first.bytes),
        async pull(stream) {
          const { bytes, isLast } = await next();
          stream.enqueue(bytes);
          if (isLast) stream.close();
        },
        cancel: () => port.close(),
      });
    },
    async close() {
      if (!thread) return;
      await Promise.all([exitOf(thread), thread.terminate()]);
    },
  };
}

function replyReader(port: MessagePort): () => Promise<Extract<Reply, { bytes: Uint8Array }>> {
  const brokenOff: Reply = { status: 503, message: "the answer was broken off: ask again" };
  let hear: ((reply: Reply) => void) | undefined;
  let isClosed = false;
  let patience: NodeJS.Timeout | undefined;
  port.on("message", (reply: Reply) => hear?.(reply));
  port.once("close", () => {
    isClosed = true;
    clearTimeout(patience);
    hear?.(brokenOff);
  });

  return async () => {
    clearTimeout(patience);
    port.postMessage("next");
    const reply = isClosed
      ? brokenOff
      : await new Promise<Reply>((resolve) => {
          hear = resolve;
        });
    if ("status" in reply || reply.isLast) port.close();
    else patience = setTimeout(() => port.close(), PATIENCE_MS);
    if ("status" in reply) throw new Refusal(reply.status, reply.message, { cause: reply.cause });
    return reply;
  };
}
