import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { OperationTemplate } from "@haia-trace/core";
import type { Glossary } from "../packs/glossary.js";

export const STORE_FORMAT = 1;
export const MANIFEST_FILE = "manifest.json";

export interface StoredFile {
  name: string;
  bytes: number;
}

export interface CheckedFile extends StoredFile {
  crc: number;
}

/** The receipts that one template gave for one run. */
export interface ReceiptSet {
  name: string;
  template: OperationTemplate;
  /** Named with `--template`, and so used for every operation, rather than chosen by `applies_to`. */
  named: boolean;
  count: number;
  receipts: StoredFile;
  index: CheckedFile;
  keys: CheckedFile;
}

export interface RunSource {
  /** Relative to the trace folder, so that the folder can be moved. */
  path: string;
  /** How much of the file was built. */
  bytes: number;
}

export interface Manifest {
  run: string;
  sources: RunSource[];
  /** The time of the earliest event, in epoch milliseconds. */
  firstEventAt?: number;
  /** Lines that no receipt takes into account. */
  torn: number;
  skipped: number;
  /** Operations that no template's `applies_to` fitted. */
  unclaimed: number;
  glossary: Glossary;
  sets: ReceiptSet[];
}

/** Part of the store that cannot be trusted. */
export class StoreDamage extends Error {
  readonly code: string = "store_damaged";
  readonly path: string;
  readonly reason: string;

  constructor(path: string, reason: string) {
    super(`${path}: ${reason}`);
    this.path = path;
    this.reason = reason;
  }
}

export function receiptsDir(dir: string): string {
  return join(dir, "receipts");
}

/** Two files can declare one name, and two names can be declared by files called the same. */
export function setKey({ name, template }: Pick<ReceiptSet, "name" | "template">): string {
  return `${name}\n${template.template}`;
}

/** The bulk of a manifest, and the same in nearly every run. */
interface Definitions {
  glossary: Glossary;
  templates: OperationTemplate[];
}

const MOST_DEFINITIONS_KEPT = 64;
const knownDefinitions = new Map<string, Definitions>();

/** JSON in three lines, so that a reader of many runs can parse their definitions once. */
export function encodeManifest({ glossary, sets, ...run }: Manifest): string {
  const contents = { ...run, sets: sets.map((set) => ({ ...set, template: undefined })) };
  const definitions: Definitions = { glossary, templates: sets.map(({ template }) => template) };
  const body = `"contents":${JSON.stringify(contents)},\n"definitions":${JSON.stringify(definitions)}}\n`;
  return `{"format":${STORE_FORMAT},"crc":${crc32(body)},\n${body}`;
}

export function readManifest(folder: string): Manifest {
  const path = join(folder, MANIFEST_FILE);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch {
    throw new StoreDamage(path, "it cannot be read");
  }
  const [head = "", contentsLine = "", definitionsLine = ""] = text.split("\n", 3);
  const format = Number(/^\{"format":(\d+)/.exec(head)?.[1]);
  if (format > STORE_FORMAT) {
    throw new StoreDamage(
      path,
      `it is in store format ${format}, from a newer haia-trace; this one reads ${STORE_FORMAT}`,
    );
  }
  if (head !== `{"format":${STORE_FORMAT},"crc":${crc32(text.slice(head.length + 1))},`) {
    throw new StoreDamage(path, "it was altered");
  }
  const contents: Manifest = JSON.parse(contentsLine.slice('"contents":'.length, -1));
  const { glossary, templates } = definitionsOf(definitionsLine.slice('"definitions":'.length, -1));
  const sets = contents.sets.map((set, at) => ({ ...set, template: templates[at] as OperationTemplate }));
  return { ...contents, glossary, sets };
}

function definitionsOf(json: string): Definitions {
  const definitions: Definitions = knownDefinitions.get(json) ?? JSON.parse(json);
  if (knownDefinitions.size < MOST_DEFINITIONS_KEPT) knownDefinitions.set(json, definitions);
  return definitions;
}
