import { createReadStream, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import type { OperationTemplate } from "@haia-trace/core";
import { runStartTime } from "@haia-trace/core/file";
import { codeOf, decodeEventJson, messageOf, parseDocument } from "@haia-trace/core/internal";
import type { KeptTemplate, Rules } from "../judge/rules.js";
import type { Asset, EventEntry } from "../packs/vocabulary.js";
import type { Sql } from "../sql/database.js";
import { nextId, recall, remember } from "../sql/schema.js";
import { type Arrival, makeBatch } from "../store/batch.js";
import { changeRules, withTemplate } from "../store/rule-book.js";
import { joinRuns, runAt, runNamed } from "../store/runs.js";
import type { Store } from "../store/store.js";
import { Update } from "../store/update.js";
import { NOTHING_READ, saveFileState } from "./file-state.js";
import { IdIndex } from "./id-index.js";
import { stemOf } from "./run-file.js";
import { type Sieve, storeBatch } from "./sift.js";

/** The receipts that one template gave for one run. */
interface ReceiptSet {
  name: string;
  named: boolean;
  count: number;
  receipts: { name: string };
  index: { name: string };
}

/** A run's `manifest.json` in a store of format 1, as far as it is needed. */
interface Manifest {
  format: number;
  crc: number;
  contents: {
    run: string;
    sources: { path: string }[];
    firstEventAt?: number;
    torn: number;
    skipped: number;
    sets: ReceiptSet[];
  };
  definitions: {
    glossary: { events: Record<string, Pick<EventEntry, "meaning" | "reason">>; assets: Asset[] };
    templates: OperationTemplate[];
  };
}

interface OldStoreState {
  taken: string[];
  damaged: { run: string; path: string; reason: string }[];
}

const EVENTS_A_BATCH = 5000;
/** The run files have been read first, and what they hold stands. */
const FILL_GAPS: Sieve = {
  file: null,
  isOutdated: () => false,
  onDuplicate(): void {},
  onEdit(): void {},
  onClash(): void {},
};

class Damage extends Error {}

export async function oldStoreState(sql: Sql): Promise<OldStoreState> {
  return (await recall(sql, "book.format_1")) ?? { taken: [], damaged: [] };
}

/** Takes in the events and templates of a format 1 store, once. Its files are left as they are. */
export async function takeInOldStore(store: Store): Promise<void> {
  const root = join(store.folder, "receipts");
  const names = existsSync(root) ? readdirSync(root).filter((name) => !name.startsWith(".")) : [];
  const dueAfter = ({ taken }: OldStoreState): string[] => {
    const done = new Set(taken);
    return names.filter((name) => !done.has(name) && existsSync(join(root, name, "manifest.json")));
  };
  const before = await store.read(oldStoreState);
  if (dueAfter(before).length + before.damaged.length === 0) return;

  await store.write(async (sql, first) => {
    let rules = first;
    const state: OldStoreState = { ...(await oldStoreState(sql)), damaged: [] };
    for (const name of dueAfter(state)) {
      const path = join(root, name);
      await sql.script("SAVEPOINT old_run");
      try {
        rules = await takeInRun(sql, rules, store.folder, path);
        state.taken.push(name);
      } catch (error) {
        if (!(error instanceof Damage || error instanceof SyntaxError || codeOf(error) === "ENOENT")) throw error;
        await sql.script("ROLLBACK TO SAVEPOINT old_run");
        const cause = error instanceof SyntaxError ? "a file was altered" : messageOf(error);
        state.damaged.push({
          run: name,
          path,
          reason: `these stored receipts are damaged: ${cause}. If their run still exists, delete this folder`,
        });
      }
      await sql.script("RELEASE SAVEPOINT old_run");
    }
    await remember(sql, "book.format_1", state);
  });
}

async function takeInRun(sql: Sql, before: Rules, traceFolder: string, folder: string): Promise<Rules> {
  const text = readFileSync(join(folder, "manifest.json"), "utf8");
  const { format, crc, contents, definitions }: Manifest = JSON.parse(text);
  if (format !== 1) throw new Damage(`they say that they are in store format ${format}`);
  if (crc32(text.slice(text.indexOf("\n") + 1)) !== crc) throw new Damage("manifest.json was altered");

  const runs: number[] = [];
  for (const { path } of contents.sources) {
    const startedAt = runStartTime(join(traceFolder, path)) ?? contents.firstEventAt ?? 0;
    runs.push(await runAt(sql, { folder: dirname(path), stem: stemOf(path) }, startedAt));
  }
  // A joined run's receipts do not say which file each event came from.
  const run = runs.length === 1 ? (runs[0] as number) : await runNamed(sql, contents.run, contents.firstEventAt);
  const joined = await joinRuns(sql, [...runs, run], contents.run);
  const { rules, named } = await adoptDefinitions(sql, before, folder, contents.sets, definitions);
  await sql.insert(
    "run_templates",
    ["run", "template"],
    named.map((template) => [run, template]),
    "ON CONFLICT DO NOTHING",
  );

  const update = await Update.begin(sql, rules);
  if (joined.length + named.length > 0) await update.rejudge("SELECT id FROM parts WHERE run IN (?)", [...joined, run]);
  const index = new IdIndex(run);
  await index.catchUp(sql);
  for (const set of contents.sets) {
    for await (const arrivals of eventsOfSet(folder, set)) {
      await storeBatch(
        makeBatch(arrivals, run, rules, update.operations.templatesNamedFor(run)),
        update,
        index,
        FILL_GAPS,
      );
    }
  }
  await update.finish();

  const leftOut = contents.torn + contents.skipped;
  if (leftOut > 0 && !contents.sources.every(({ path }) => existsSync(join(traceFolder, path)))) {
    const notes = { torn: { count: leftOut, first: [] } };
    await saveFileState(sql, {
      id: await nextId(sql, "files"),
      run,
      path: "",
      stamp: "",
      progress: NOTHING_READ,
      notes,
    });
  }
  return rules;
}

/** Keeps the stored templates and words that nothing installed has replaced. Gives the ids of those used by name. */
async function adoptDefinitions(
  sql: Sql,
  before: Rules,
  folder: string,
  sets: readonly ReceiptSet[],
  { glossary, templates: stored }: Manifest["definitions"],
): Promise<{ rules: Rules; named: number[] }> {
  let { templates, vocabularies } = before.source;
  const named: number[] = [];
  for (const [at, set] of sets.entries()) {
    const template = stored[at] as OperationTemplate;
    const isIt = (kept: KeptTemplate): boolean =>
      kept.name === set.name &&
      (set.named ? kept.template.template === template.template : kept.isInstalled) &&
      (kept.isInstalled || JSON.stringify(kept.template) === JSON.stringify(template));
    const file = { name: set.name, path: resolve(folder, set.name), template };
    if (!templates.some(isIt))
      templates = withTemplate(templates, { ...file, origin: set.named ? "file" : "builtin" }, !set.named);
    if (set.named) named.push(templates.find(isIt)?.id as number);
  }
  const events = Object.entries(glossary.events).filter(([type]) => before.glossary.meaningOf(type) === undefined);
  const assets = glossary.assets.filter(
    ({ asset, networks }) => before.glossary.unitOf(asset, networks?.[0]).symbol === undefined,
  );
  if (events.length + assets.length > 0) {
    const entries = events.map(([type, wording]) => ({ type, roles: [], fields: [], ...wording }));
    vocabularies = [...vocabularies, { pack: "(stored)", namespaces: [], events: entries, assets }];
  }
  return { rules: await changeRules(sql, before, { templates, vocabularies }), named };
}

/** Each line of a set is a receipt with its events. The same line of its index has that receipt's checksum. */
async function* eventsOfSet(folder: string, { receipts, index, count }: ReceiptSet): AsyncGenerator<Arrival[], void> {
  const checksums: number[] = [];
  for await (const row of linesIn(join(folder, index.name))) checksums.push(Number(row.split("\t", 3)[2]));
  let arrivals: Arrival[] = [];
  let seen = 0;
  for await (const line of linesIn(join(folder, receipts.name))) {
    if (checksums[seen++] !== crc32(`${line}\n`)) throw new Damage(`${receipts.name} or its index was altered`);
    const { value, print } = parseDocument(line);
    for (const event of (value as { events: unknown[] }).events)
      arrivals.push({ ...decodeEventJson(print(event)), line: 0 });
    if (arrivals.length < EVENTS_A_BATCH) continue;
    yield arrivals;
    arrivals = [];
  }
  if (seen !== count) throw new Damage(`${receipts.name} is cut short`);
  yield arrivals;
}

/** Not `readline`, which also ends a line at characters that JSON leaves unescaped. */
async function* linesIn(path: string): AsyncGenerator<string, void> {
  let rest = "";
  for await (const piece of createReadStream(path, { encoding: "utf8", highWaterMark: 1 << 20 })) {
    const lines = (piece as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    yield* lines;
  }
}
