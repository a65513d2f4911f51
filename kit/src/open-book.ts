import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { type BookSettings, type Offer, OpenBook, type RuleSource } from "@haia-trace/book";
import type { OperationTemplate } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";
import { Catalog } from "./packs/catalog.js";
import { inspectTemplate } from "./packs/inspect.js";
import { describeBrokenPack, filesOfPack, listTemplateFiles, type PackLocation } from "./packs/packs.js";
import { MAX_DOCUMENT_BYTES } from "./yaml.js";

/** All that opening a book needs. Plain data, so that it can be sent to a thread. */
export interface BookOptions extends Omit<BookSettings, "rules"> {
  templatesDir: string;
  packs: PackLocation[];
}

/** Opens the book with the templates of some packs and of a project. It takes in no run yet. */
export function openBookWith({ templatesDir, packs, ...settings }: BookOptions): Promise<OpenBook> {
  return OpenBook.open({ ...settings, rules: ruleSourceOf(packs, templatesDir) });
}

function ruleSourceOf(packs: readonly PackLocation[], templatesDir: string): RuleSource {
  let catalog: Catalog | undefined;
  // An installed pack does not change under a running process, so its files are read once.
  let packsStamp: string | undefined;
  return {
    templatesDir: resolve(templatesDir),
    stamp(files): string {
      packsStamp ??= packs.map(stampOfPack).join();
      return [
        packsStamp,
        ...[...listTemplateFiles(templatesDir), ...files].map((path) => `${resolve(path)} ${checksumOf(path)}`),
      ].join();
    },
    load(): Offer {
      catalog = new Catalog(packs, templatesDir);
      const { templates, failures } = catalog.loadAll();
      return {
        templates: templates.map((loaded) => ({ ...loaded, path: resolve(loaded.path) })),
        vocabularies: catalog.vocabularies,
        problems: [
          ...catalog.broken.map((pack) => ({ name: pack.pack, path: pack.pack, reason: describeBrokenPack(pack) })),
          ...failures.map(({ entry: { name, path }, error }) => ({ name, path, reason: error.message })),
        ],
      };
    },
    loadFile: (path): OperationTemplate | undefined =>
      existsSync(path) ? inspectTemplate(path, catalog?.vocabularies ?? []).template : undefined,
  };
}

/** By content, so that machines with the same packs agree. */
function stampOfPack(pack: PackLocation): string {
  try {
    const { templateFiles, vocabularyFiles } = filesOfPack(pack);
    return `${pack.name} ${[...templateFiles, ...vocabularyFiles].map((path) => `${basename(path)} ${checksumOf(path)}`)}`;
  } catch (error) {
    return `${pack.name} ${messageOf(error)}`;
  }
}

function checksumOf(path: string): number | string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_DOCUMENT_BYTES ? crc32(readFileSync(path)) : "unreadable";
}
