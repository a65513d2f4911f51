import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { OperationTemplate } from "@haia-trace/core";
import { isRecord } from "@haia-trace/core/internal";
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

export function encodeManifest(manifest: Manifest): string {
  return `${JSON.stringify({ format: STORE_FORMAT, crc: crc32(JSON.stringify(manifest)), ...manifest })}\n`;
}

export function readManifest(folder: string): Manifest {
  const path = join(folder, MANIFEST_FILE);
  let value: unknown;
  try {
    value = JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    throw new StoreDamage(path, error instanceof SyntaxError ? "it is not JSON" : "it cannot be read");
  }
  const { format, crc, ...manifest } = isRecord(value) ? value : ({} as Record<string, unknown>);
  if (typeof format === "number" && format > STORE_FORMAT) {
    throw new StoreDamage(
      path,
      `it is in store format ${format}, from a newer haia-trace; this one reads ${STORE_FORMAT}`,
    );
  }
  if (format !== STORE_FORMAT || crc !== crc32(JSON.stringify(manifest))) throw new StoreDamage(path, "it was altered");
  return manifest as unknown as Manifest;
}
