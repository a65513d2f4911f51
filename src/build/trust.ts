import { TraceError } from "@haia-trace/core";

/** A line that the first pass took on trust turned out to be bad. The build starts again, and parses every line. */
export class MisplacedTrust extends Error {}

/** Decodes a line that the first pass accepted. */
export function decodeTrusted<Decoded>(decode: (text: string) => Decoded, text: string): Decoded {
  try {
    return decode(text);
  } catch (error) {
    throw error instanceof TraceError ? new MisplacedTrust() : error;
  }
}
