import { dirname } from "node:path";
import { spellingHint } from "@haia-trace/core/internal";
import { CommandError, safeText } from "@haia-trace/kit";
import { Flags, type Interfaces } from "@oclif/core";
import type { Origin } from "../bundle/origin.js";
import { warnOfSelection } from "../store/caveats.js";
import { nothingToShow, type Selection, selectReceipts } from "../store/select.js";
import type { Entry } from "../store/set-reader.js";
import { Store, type StoredRun } from "../store/store.js";

export const templateFlag: Interfaces.OptionFlag<string | undefined> = Flags.string({
  summary: "Take only the receipts that this template gave.",
  helpValue: "NAME",
});

export interface SourceFlags {
  dir: string;
  run?: string;
  template?: string;
}

/** The receipts that `[OPERATION] [--run ID] [--template NAME]` chooses. */
export class ExportSource {
  readonly store: Store;
  readonly run: StoredRun;
  /** How many receipts the latest walk has given. */
  count = 0;
  readonly #selection: Selection;
  readonly #template: string | undefined;
  readonly #isOneOperation: boolean;
  readonly #isDefaultRun: boolean;

  constructor(operation: string | undefined, { dir, run, template }: SourceFlags) {
    this.store = new Store(dir);
    this.#selection = selectReceipts(this.store, operation, run);
    this.#template = template;
    this.#isOneOperation = operation !== undefined;
    this.#isDefaultRun = operation === undefined && run === undefined;
    this.run = this.#selection.run;
  }

  /** Ends by throwing if any receipt was damaged: an export travels without the warning that came with it. */
  *read<Item>(readEntry: (entry: Entry) => Item): Generator<Item, void> {
    const others = new Set<string>();
    this.count = 0;
    for (const entry of this.#selection.entries()) {
      const { name, template } = entry.reader.set;
      if (this.#template !== undefined && ![name, template.template].includes(this.#template)) {
        others.add(template.template);
        continue;
      }
      const item = this.store.attempt(() => {
        // An operation is found without reading the whole index, but an export may copy from its row.
        if (this.#isOneOperation) entry.reader.verifyIndex();
        return readEntry(entry);
      });
      if (item === undefined) continue;
      this.count++;
      yield item;
    }
    const isDamaged = this.store.unreadable.some(({ path }) => dirname(path) === this.run.folder);
    if (this.count === 0 && others.size > 0 && !isDamaged) throw noSuchTemplate(this.#template ?? "", [...others]);
    if (this.count === 0 || isDamaged) throw nothingToShow(this.store, "there is nothing to export");
  }

  origin(): Origin {
    const { run, torn, skipped } = this.run.manifest;
    return { run, lines_left_out: torn + skipped, changed_since_build: this.store.staleSources(this.run).length > 0 };
  }

  warnOfCaveats(): void {
    warnOfSelection(this.store, this.#selection, this.#isDefaultRun);
  }
}

function noSuchTemplate(name: string, others: string[]): CommandError {
  return new CommandError(
    `none of these receipts is from the template "${safeText(name)}"${spellingHint(name, others)}`,
    {
      suggestion: `They are from ${safeText(others.join(", "))}.`,
    },
  );
}
