import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { OperationTemplate } from "@haia-trace/core";
import { compareText, fitsEventType } from "@haia-trace/core/internal";
import { type KeptTemplate, type RuleBook, Rules, type TemplateFile } from "../judge/rules.js";
import { distinct, fromColumn, groupBy } from "../keys.js";
import type { Vocabulary } from "../packs/vocabulary.js";
import type { Sql } from "../sql/database.js";
import { recall, remember } from "../sql/schema.js";
import { OTHER_TYPES, readTallies, Tally } from "./tallies.js";
import { Update } from "./update.js";

/** The templates and vocabularies that whoever opens the book has at hand. */
export interface Offer {
  templates: TemplateFile[];
  vocabularies: Vocabulary[];
  /** Templates and packs that cannot be read. The book goes on with what it had of them. */
  problems: { name: string; path: string; reason: string }[];
}

export interface RuleSource {
  /** The project's templates folder. */
  templatesDir: string;
  /** Changes whenever `load`, or `loadFile` on one of these paths, might give something else. It must be cheap. */
  stamp(files: readonly string[]): string;
  load(): Offer;
  /** Undefined if the file is gone or invalid. */
  loadFile(path: string): OperationTemplate | undefined;
}

export interface RuleState {
  version: number;
  stamp: string;
  problems: Offer["problems"];
}

export async function ruleStateOf(sql: Sql): Promise<RuleState> {
  return (await recall<RuleState>(sql, "book.rules")) ?? { version: 0, stamp: "", problems: [] };
}

/** The book keeps its own rules, so that every process judges alike, and reading needs no pack. */
export async function readRules(sql: Sql, known: Rules | undefined): Promise<Rules> {
  const { version } = await ruleStateOf(sql);
  if (known?.source.version === version) return known;
  const templates = await sql.all<{ entry: string }>("SELECT entry FROM templates ORDER BY id");
  const packs = await sql.all<{ entries: string }>("SELECT entries FROM vocabularies");
  const vocabularies: Vocabulary[] = packs.flatMap(({ entries }) => JSON.parse(entries));
  return new Rules({
    version,
    templates: templates.map(({ entry }) => JSON.parse(entry)),
    vocabularies: inPackOrder(vocabularies),
  });
}

function inPackOrder(vocabularies: Vocabulary[]): Vocabulary[] {
  return vocabularies.toSorted((left, right) => compareText(left.pack, right.pack));
}

export function namedFiles({ source }: Rules): string[] {
  return source.templates.filter(({ origin }) => origin === "file").map(({ path }) => path);
}

/** Whether the book keeps them in one place. A project's template and a pack's go by name, and any other by its path. */
export function isSameEntry(left: TemplateFile, right: TemplateFile): boolean {
  const keyOf = ({ origin, path, name }: TemplateFile): string => (origin === "file" ? `file ${path}` : `name ${name}`);
  return keyOf(left) === keyOf(right);
}

export function withTemplate(
  templates: readonly KeptTemplate[],
  file: TemplateFile,
  isInstalled: boolean,
): KeptTemplate[] {
  const id =
    templates.find((kept) => isSameEntry(kept, file))?.id ?? Math.max(0, ...templates.map((kept) => kept.id)) + 1;
  const { name, path, origin, template } = file;
  return [...templates.filter((kept) => kept.id !== id), { id, name, path, origin, template, isInstalled }].sort(
    (left, right) => left.id - right.id,
  );
}

/** `isShared`: other machines use the book too, so a project's template that this one lacks may be theirs. */
export async function adoptOffer(sql: Sql, rules: Rules, source: RuleSource, isShared: boolean): Promise<Rules> {
  // Taken first, so that a file that changes while it is read is read again.
  const stamp = source.stamp(namedFiles(rules));
  const offer = source.load();
  const isUnreadable = (name: string): boolean => offer.problems.some((problem) => problem.name === name);
  let templates = rules.source.templates.map((kept): KeptTemplate => {
    if (kept.origin === "file") return { ...kept, template: source.loadFile(kept.path) ?? kept.template };
    const isOurs = kept.origin === "local" && (!isShared || dirname(kept.path) === source.templatesDir);
    return isOurs && !isUnreadable(kept.name) ? { ...kept, isInstalled: false } : kept;
  });
  for (const file of offer.templates) {
    const kept = file.origin === "builtin" ? templates.find((other) => isSameEntry(other, file)) : undefined;
    // An app with an older haia-trace must not take the book back to older templates.
    const isOutranked = kept?.isInstalled && (kept.origin === "local" || kept.template.version > file.template.version);
    if (!isOutranked) templates = withTemplate(templates, file, true);
  }
  const offered = new Set(offer.vocabularies.map(({ pack }) => pack));
  const vocabularies = [...rules.source.vocabularies.filter(({ pack }) => !offered.has(pack)), ...offer.vocabularies];
  const changed = await changeRules(sql, rules, { templates, vocabularies });
  await remember(sql, "book.rules", {
    version: changed.source.version,
    stamp,
    problems: offer.problems,
  } satisfies RuleState);
  return changed;
}

/** Stores new rules, and judges again the operations that they may judge differently. */
export async function changeRules(sql: Sql, before: Rules, next: Omit<RuleBook, "version">): Promise<Rules> {
  const { templates, vocabularies }: typeof next = JSON.parse(
    JSON.stringify({ ...next, vocabularies: inPackOrder(next.vocabularies) }),
  );
  const hasNewWords = !isDeepStrictEqual(vocabularies, before.source.vocabularies);
  if (!hasNewWords && isDeepStrictEqual(templates, before.source.templates)) return before;

  // Random, because a change that was rolled back may have left its rules in a process's memory.
  const rules = new Rules({ version: Math.random(), templates, vocabularies });
  await remember(sql, "book.rules", { ...(await ruleStateOf(sql)), version: rules.source.version });
  await sql.script("DELETE FROM templates; DELETE FROM vocabularies");
  await sql.insert(
    "templates",
    ["id", "entry"],
    templates.map((kept) => [kept.id, JSON.stringify(kept)]),
  );
  const packs = [...groupBy(vocabularies, ({ pack }) => pack)];
  await sql.insert(
    "vocabularies",
    ["pack", "entries"],
    packs.map(([pack, entries]) => [pack, JSON.stringify(entries)]),
  );
  await retryUnreadable(sql);

  const update = await Update.begin(sql, rules);
  if (hasNewWords) {
    await update.payments.sides.terms.rename();
    await update.rejudge("SELECT r.operation AS id FROM payment_findings f JOIN receipts r ON r.id = f.receipt");
  }
  if (rules.globalForms !== before.globalForms) await rescope(update);
  await rejudgeChanged(update, before);
  await update.finish();
  return rules;
}

/** What made a file unreadable may have been a rule, or another run. */
export function retryUnreadable(sql: Sql): Promise<void> {
  return sql.run(`UPDATE files SET stamp = '' WHERE notes LIKE '%"problem":%'`);
}

async function rescope(update: Update): Promise<void> {
  const { sql, rules } = update;
  for (let last = 0; ; ) {
    const parts = await sql.all<{ id: number; name: string; is_global: number }>(
      "SELECT id, name, is_global FROM parts WHERE id > ? ORDER BY id LIMIT 20000",
      last,
    );
    if (parts.length === 0) return;
    const flipped = parts.filter(({ name, is_global }) => Number(rules.isGlobal(fromColumn(name))) !== is_global);
    await update.rejudge(
      "UPDATE parts SET is_global = 1 - is_global WHERE id IN (?) RETURNING id",
      flipped.map(({ id }) => id),
    );
    last = parts.at(-1)?.id as number;
  }
}

async function rejudgeChanged(update: Update, before: Rules): Promise<void> {
  const claimOf = (kept: KeptTemplate | undefined): unknown =>
    kept?.isInstalled ? kept.template.applies_to : undefined;
  const all = update.rules.source.templates;
  const reclaiming = all.filter((kept) => !isDeepStrictEqual(claimOf(kept), claimOf(before.template(kept.id))));
  const changed = all.filter(
    (kept) => reclaiming.includes(kept) || !isDeepStrictEqual(kept.template, before.template(kept.id)?.template),
  );
  if (changed.length > 0)
    await update.rejudge(
      "SELECT operation AS id FROM receipts WHERE template IN (?)",
      changed.map(({ id }) => id),
    );

  // A new `applies_to` may claim any operation of a run that has such events.
  const witnesses = reclaiming.flatMap(({ isInstalled, template }) => (isInstalled && template.applies_to) || []);
  const mayBeClaimed = ([type]: [string, number]): boolean =>
    type === OTHER_TYPES || witnesses.some(({ event }) => fitsEventType(event, type));
  const tallies = witnesses.length > 0 ? await readTallies(update.sql) : [];
  const runs = distinct(tallies, ({ runs, tally }) =>
    new Tally().merge(tally).all("type").some(mayBeClaimed) ? runs[0] : undefined,
  );
  if (runs.length > 0) await update.rejudge("SELECT id FROM parts WHERE run IN (?)", runs);
}
