import { HashIndex, hashBytes } from "../build/hash-index.js";

/** The id of no text. */
export const ABSENT = 0;
/** Most columns repeat a few values, and these are found without encoding them. */
const MOST_KEPT_AS_STRINGS = 2048;
const TEXTS_A_PAGE = 1024;

/** Numbers distinct texts. They are kept as bytes, which takes under half the memory of strings in a Map. */
export class TextPool {
  readonly #keyOf: (text: string) => string;
  readonly #index = new HashIndex();
  readonly #ids = new Map<string, number>();
  readonly #strings: (string | undefined)[] = [undefined];
  /** Text `n` of a page lies from `ends[n]` to `ends[n + 1]`. */
  readonly #pages: { bytes: Buffer; ends: Uint32Array }[] = [];
  readonly #open = { bytes: Buffer.allocUnsafe(1024), ends: new Uint32Array(TEXTS_A_PAGE + 1) };
  #size = 1;

  /** Texts with one key get one id, and read back as the first of them was spelled. */
  constructor(keyOf: (text: string) => string = (text) => text) {
    this.#keyOf = keyOf;
  }

  /** One more than the highest id. */
  get size(): number {
    return this.#size;
  }

  add(text: string | undefined): number {
    if (!text) return ABSENT;
    const known = this.#ids.get(text);
    if (known !== undefined) return known;
    const id = this.#findOrAppend(text);
    if (this.#ids.size < MOST_KEPT_AS_STRINGS) {
      this.#ids.set(text, id);
      this.#strings[id] ??= text;
    }
    return id;
  }

  text(id: number): string | undefined {
    return id < this.#strings.length ? this.#strings[id] : this.#decode(id);
  }

  #decode(id: number): string {
    const { bytes, ends } = this.#pages[Math.floor(id / TEXTS_A_PAGE)] ?? this.#open;
    return bytes.toString("utf8", ends[id % TEXTS_A_PAGE], ends[(id % TEXTS_A_PAGE) + 1]);
  }

  /** The text is written in the next place, and stays there if it is new. */
  #findOrAppend(text: string): number {
    const [id, key] = [this.#size, this.#keyOf(text)];
    const { bytes, start } = this.#room(Math.max(key.length, text.length) * 3);
    const keyEnd = start + bytes.write(key, start);
    const hash = hashBytes(bytes, start, keyEnd, 0);
    this.#open.ends[(id % TEXTS_A_PAGE) + 1] = key === text ? keyEnd : start + bytes.write(text, start);

    const found = this.#index.find(hash, (other) => this.#areAlike(other, id));
    if (found >= 0) return found;
    this.#index.add(hash, id);
    if (++this.#size % TEXTS_A_PAGE === 0) {
      const { ends } = this.#open;
      this.#pages.push({ bytes: Buffer.from(bytes.subarray(0, ends.at(-1))), ends: ends.slice() });
    }
    return id;
  }

  #areAlike(left: number, right: number): boolean {
    const [one, other] = [this.#decode(left), this.#decode(right)];
    return one === other || this.#keyOf(one) === this.#keyOf(other);
  }

  #room(wanted: number): { bytes: Buffer; start: number } {
    const open = this.#open;
    const start = open.ends[this.#size % TEXTS_A_PAGE] as number;
    if (start + wanted > open.bytes.length) open.bytes = Buffer.concat([open.bytes], (start + wanted) * 2);
    return { bytes: open.bytes, start };
  }
}
