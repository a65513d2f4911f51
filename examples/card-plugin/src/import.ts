import { readFile } from "node:fs/promises";
import { createRecorder, type TraceEvent } from "haia-trace";
import { messageOf, parseExactJson } from "haia-trace/adapter";
import { type Book, CommandError } from "haia-trace/kit";
import { eventFor, isNotice } from "./adapter.js";

/** Takes a JSON list of notices into the book, and gives the number that were new. */
export async function importNotices(book: Book, path: string): Promise<number> {
  const events = eventsIn(await readFile(path, "utf8"), path);
  const { accepted, rejections } = await book.append("card", events);
  const [rejected] = rejections;
  if (rejected) throw new CommandError(`${path}: notice ${rejected.index + 1} was left out: ${rejected.message}`);
  return accepted;
}

function eventsIn(text: string, path: string): TraceEvent[] {
  const suggestion = "Export the notices again, as a JSON list.";
  let notices: unknown;
  try {
    notices = parseExactJson(text.trim());
  } catch {
    // The parser's message may quote the file, card numbers and all.
    throw new CommandError(`${path} is not JSON`, { suggestion });
  }
  if (!Array.isArray(notices)) throw new CommandError(`${path} is not a list`, { suggestion });
  const recorder = createRecorder({ adapter: "card" });
  return notices.map((notice, index) => {
    try {
      if (!isNotice(notice)) throw new Error("a field is missing or of the wrong kind");
      return recorder.event(eventFor(notice));
    } catch (error) {
      throw new CommandError(`${path}: notice ${index + 1}: ${messageOf(error)}`, { suggestion });
    }
  });
}
