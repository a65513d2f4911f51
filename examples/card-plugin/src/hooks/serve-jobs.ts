import type { JobsHook } from "haia-trace/kit";
import { importNotices } from "../import.js";

/** While `serve` runs, imports the file that CARD_NOTICES names once a minute. */
const hook: JobsHook = () => {
  const path = process.env.CARD_NOTICES;
  if (!path) return [];
  return [{ name: "card import", everySeconds: 60, run: async (book) => void (await importNotices(book, path)) }];
};

export default hook;
