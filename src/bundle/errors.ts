import { describeProblem, type Problem } from "@haia-trace/core/internal";

/** A reason why a bundle does not verify, as opposed to a reason why it could not be checked. */
export class BadBundle extends Error {
  override readonly name: string = "BadBundle";
  readonly code: string = "bad_bundle";
}

export function assertNoProblems(part: string, [problem]: readonly Problem[]): void {
  if (problem) throw new BadBundle(`the ${part} is malformed: ${describeProblem(problem)}`);
}

/** Decodes and parses one layer of a bundle. The parser's own message is not passed on, because it quotes the text. */
export function parseLayer<Parsed>(part: string, bytes: Uint8Array, parse: (text: string) => Parsed): Parsed {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new BadBundle(`the ${part} is not UTF-8; if it was saved as UTF-16, save it again as UTF-8`, { cause });
  }
  try {
    return parse(text);
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new BadBundle(`the ${part} is not JSON; it may be cut short, or have other text around it`, { cause });
  }
}
