import { comparisonKey } from "@haia-trace/core/internal";
import { type Asset, findAsset } from "../packs/glossary.js";

/** What amounts are counted in. Only amounts of one unit may be added. */
export interface Unit {
  id: number;
  asset?: string;
  network?: string;
  /** Set if no asset is named: nothing says that two templates then count the same thing. */
  template?: string;
  known?: Asset;
  /** Another asset has the same symbol on the same network. */
  hasNamesake?: boolean;
}

/** `0x` hex is the same in either case. Unlike an amount, an id of "007" is not "7". */
export function identityKey(text: string): string {
  return text.startsWith("0x") ? String(comparisonKey(text)) : text;
}

/** Gives one unit for all the ways to write an asset and its network, named as it was first met. */
export class Units {
  readonly all: Unit[] = [];
  readonly #assets: readonly Asset[];
  readonly #byMeaning = new Map<string, Unit>();
  readonly #byName = new Map<string, Unit>();
  readonly #bySpelling = new Map<string, Unit>();
  #last: Unit | undefined;

  constructor(assets: readonly Asset[]) {
    this.#assets = assets;
  }

  of(asset: string | undefined, network: string | undefined, template: string): Unit {
    // Receipts in a row tend to be alike, and comparing is much quicker than building a key.
    const last = this.#last;
    if (last && asset !== undefined && last.asset === asset && last.network === network) return last;
    this.#last = this.#find(asset, network, template);
    return this.#last;
  }

  #find(asset: string | undefined, network: string | undefined, template: string): Unit {
    const spelling = JSON.stringify([asset, network, asset === undefined && template]);
    let unit = this.#bySpelling.get(spelling);
    if (unit) return unit;

    const known = findAsset(this.#assets, asset, network);
    const meaning =
      asset === undefined ? spelling : JSON.stringify([identityKey(asset), known?.networks?.[0] ?? network]);
    unit = this.#byMeaning.get(meaning);
    if (!unit) {
      unit = { id: this.all.length, asset, network, template: asset === undefined ? template : undefined, known };
      this.#byMeaning.set(meaning, unit);
      this.all.push(unit);
      if (known) this.#noteNamesakes(unit);
    }
    this.#bySpelling.set(spelling, unit);
    return unit;
  }

  #noteNamesakes(unit: Unit): void {
    const namesake = this.#byName.get(unitText(unit));
    this.#byName.set(unitText(unit), unit);
    if (namesake) namesake.hasNamesake = unit.hasNamesake = true;
  }
}

/** `USDC on base`: of a network's names, one in words is preferred. */
export function unitText({ asset, network, template, known, hasNamesake }: Unit): string {
  const place = known?.networks?.find((name) => /^[a-z -]+$/i.test(name)) ?? network;
  const name = known?.symbol ?? asset ?? `Unnamed asset of ${template}`;
  return `${name}${place ? ` on ${place}` : ""}${hasNamesake ? ` (${asset})` : ""}`;
}
