import { safeLines, safeText } from "@haia-trace/core/text";

const LONGEST_TEXT = 2000;

/** HTML that is already safe. Anything else put into `html` is text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

export function html(literals: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(literals.reduce((source, literal, place) => source + sourceOf(contents[place - 1]) + literal));
}

/** Text that keeps its length and its line breaks. */
export function whole(text: string): Markup {
  return new Markup(escaped(safeLines(text)));
}

export function joined(contents: readonly Content[], separator: string): Content[] {
  return contents.filter(Boolean).map((content, place) => [place > 0 && separator, content]);
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined || content === null) return "";
  if (typeof content === "object") return content.map(sourceOf).join("");
  return escaped(safeText(String(content), LONGEST_TEXT));
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
