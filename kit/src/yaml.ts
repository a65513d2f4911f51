import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { type DataPath, messageOf, type Problem } from "@haia-trace/core/internal";
import type { Document, Node, Pair } from "yaml";
import { CommandError } from "./errors.js";

export const MAX_DOCUMENT_BYTES = 1024 * 1024;
// The parser's default of 100 is too few for a vocabulary whose events share their fields.
const MOST_ALIAS_USES = 5000;
const OPTIONS = { merge: true, prettyErrors: false, logLevel: "silent" } as const;

/**
 * The value of each YAML text that we ship, written when the product is built. Parsing them is half of a small `build`.
 * The text itself is the key, so an edited file is simply parsed.
 */
export const PARSED_AHEAD: URL = new URL("parsed-yaml.json", import.meta.url);
let parsedAhead: Map<string, unknown> | undefined;

/** Loaded on first use, which for most commands never comes. */
const yaml = (): typeof import("yaml") => createRequire(import.meta.url)("yaml");

export interface LocatedProblem {
  file: string;
  line: number;
  column: number;
  message: string;
}

export interface YamlDocument {
  /** Undefined if there are `problems`. */
  value: unknown;
  text: string;
  problems: LocatedProblem[];
  /** Places a problem with the value in the text. */
  locate(problem: Problem, message?: string): LocatedProblem;
}

export function formatProblem({ file, line, column, message }: LocatedProblem): string {
  return `${file}:${line}:${column}: ${message}`;
}

export function readYamlFile(file: string, numberKeys?: readonly string[]): YamlDocument {
  const stats = statSync(file);
  if (stats.isDirectory()) throw new CommandError(`${file} is a folder`, { suggestion: "Name a file." });
  if (stats.size > MAX_DOCUMENT_BYTES) return refused(file, TOO_LARGE);
  return parseYaml(readFileSync(file), file, numberKeys);
}

const TOO_LARGE = "the file is over the limit of 1 MiB";

/**
 * Parses YAML or JSON. A number that would not survive as a double (`0xAbC`, `0.10`, `007`, 30 digits) is kept as the
 * text that was typed, except under one of `numberKeys`.
 */
export function parseYaml(bytes: Uint8Array, file: string, numberKeys?: readonly string[]): YamlDocument {
  if (bytes.length > MAX_DOCUMENT_BYTES) return refused(file, TOO_LARGE);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refused(file, "the file is not UTF-8 (it may be UTF-16 or a Windows code page); save it as UTF-8");
  }
  if (text.includes("\0")) return refused(file, "the file holds NUL bytes (it may be UTF-16); save it as UTF-8");

  parsedAhead ??= new Map(JSON.parse(readFileSync(PARSED_AHEAD, "utf8")));
  const value = parsedAhead.get(text);
  if (value === undefined) return parseYamlText(text, file, numberKeys);
  return { value, text, problems: [], locate: (...place) => parseYamlText(text, file).locate(...place) };
}

export function parseYamlText(text: string, file: string, numberKeys: readonly string[] = []): YamlDocument {
  const { Document, isScalar, LineCounter, parseAllDocuments } = yaml();
  const lines = new LineCounter();
  // YAML counts a lone CR as a line break, but the parser does not.
  const source = text.replace(/\r(?!\n)/g, "\n");
  // A `---` with nothing after it starts a document too.
  const [document = new Document(null), second] = parseAllDocuments(source, { ...OPTIONS, lineCounter: lines }).filter(
    ({ contents, errors }) => errors.length > 0 || !isScalar(contents) || contents.source !== "",
  );
  const at = (offset: number, message: string): LocatedProblem => {
    const { line, col } = lines.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1), message };
  };
  const problems = document.errors.map(({ pos: [offset], message }) =>
    at(offset, `${message}${quoteAt(source, offset)}`),
  );
  if (second) problems.push(at(second.range[0], "a second YAML document starts here; a file holds one"));
  const locate: YamlDocument["locate"] = ({ path, inKey, message }, shown = message) =>
    at(offsetOf(document, path, inKey === true), shown);
  try {
    return { value: problems.length > 0 ? undefined : exactValue(document, numberKeys), text, problems, locate };
  } catch (error) {
    return { value: undefined, text, problems: [at(0, messageOf(error))], locate };
  }
}

/** The cause of a syntax error is often a character that cannot be seen, such as a no-break space. */
function quoteAt(source: string, offset: number): string {
  const [text = ""] = source.slice(offset, offset + 40).split(/\r?\n/);
  const visible = text.replace(
    /[^\S ]/g,
    (space) => `<U+${space.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
  return text === "" ? "" : `, at "${visible}"`;
}

function refused(file: string, message: string): YamlDocument {
  const problem = { file, line: 1, column: 1, message };
  return { value: undefined, text: "", problems: [problem], locate: () => problem };
}

function exactValue(document: Document, numberKeys: readonly string[]): unknown {
  // The parser's own `resolve` walks the whole document for each alias.
  const anchors = new Map<string | undefined, Node>();
  yaml().visit(document, {
    Collection(_key, node): void {
      anchors.set(node.anchor, node);
    },
    Scalar(_key, node, ancestors): void {
      anchors.set(node.anchor, node);
      if (typeof node.value !== "number" || node.source === undefined) return;
      if (numberKeys.includes(String((ancestors.at(-1) as Partial<Pair>).key))) return;
      if (String(node.value) !== node.source || Math.abs(node.value) > Number.MAX_SAFE_INTEGER)
        node.value = node.source;
    },
    Alias(_key, node, ancestors): void {
      const target = anchors.get(node.source);
      if (target && ancestors.includes(target)) throw new Error(`the alias *${node.source} refers to itself`);
    },
  });
  return document.toJS({ maxAliasCount: MOST_ALIAS_USES });
}

/** Where `path` leads, or as far along it as the text goes. */
function offsetOf(document: Document, path: DataPath, inKey: boolean): number {
  const { isAlias, isMap, isNode, isScalar, isSeq } = yaml();
  let node: unknown = document.contents;
  for (const [depth, step] of path.entries()) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && String(key.value) === step);
    const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
    const child = pair ? (inKey && depth === path.length - 1 ? pair.key : (pair.value ?? pair.key)) : item;
    if (!isNode(child)) break;
    node = child;
  }
  return (isNode(node) && node.range?.[0]) || 0;
}
