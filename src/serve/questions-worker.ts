// The thread that answers questions. See questions.ts.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { Book } from "@haia-trace/book";
import { openBookWith } from "@haia-trace/kit/book";
import { answerPieces } from "./answers.js";
import type { Question, Reply } from "./questions.js";
import { refusalOf } from "./refusal.js";

const CHUNK_CHARACTERS = 128 * 1024;

let opening: Promise<Book> | undefined;

function opened(): Promise<Book> {
  opening ??= openBookWith(workerData).catch((error) => {
    opening = undefined;
    throw error;
  });
  return opening;
}

/** Gives the function that sends a reply once it is asked for, and says whether anyone still listens. */
function replier(port: MessagePort): (reply: Reply) => Promise<boolean> {
  let asked = 0;
  let isClosed = false;
  let wake = (): void => {};
  port.on("message", () => {
    asked++;
    wake();
  });
  port.once("close", () => {
    isClosed = true;
    wake();
  });
  return async (reply) => {
    if (asked === 0 && !isClosed) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    asked--;
    port.postMessage(reply);
    return !isClosed;
  };
}

parentPort?.on("message", async ({ question, port }: { question: Question; port: MessagePort }) => {
  const send = replier(port);
  const encoder = new TextEncoder();
  let text = "";
  try {
    const book = await opened();
    await book.refresh();
    await book.read(async (view) => {
      for await (const piece of answerPieces(question, view, book)) {
        text += piece;
        if (text.length < CHUNK_CHARACTERS) continue;
        if (!(await send({ bytes: encoder.encode(text), isLast: false }))) return;
        text = "";
      }
    });
    await send({ bytes: encoder.encode(text), isLast: true });
  } catch (error) {
    const { status, message, cause } = refusalOf(error);
    await send({ status, message, cause: cause as string | undefined });
  }
});
