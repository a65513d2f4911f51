import { HashIndex, hashBytes } from "../build/hash-index.js";

/** The id of no text. */
export const ABSENT = 0;
/** Most columns repeat a few values, and these are found without encoding them. */
const MOST_KEPT_AS_STRINGS = 2048;

/** Numbers distinct texts. They are kept as bytes, which takes under half the memory of strings in a Map. */
export class TextPool {
  readonly #keyOf: (text: string) => string;
  readonly #index = new HashIndex();
  readonly #ids = new Map<string, number>();
  readonly #strings: (string | undefined)[] = [undefined];
  #bytes = Buffer.allocUnsafe(1024);
  /** Two for each id: where its key ends, and where its spelling does, which follows the key if it is different. */
  #ends: Uint32Array = new Uint32Array(256);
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
    if (id < this.#strings.length) return this.#strings[id];
    const [keyEnd, end] = [this.#end(id * 2), this.#end(id * 2 + 1)];
    return this.#bytes.toString("utf8", end > keyEnd ? keyEnd : this.#end(id * 2 - 1), end);
  }

  #findOrAppend(text: string): number {
    const key = this.#keyOf(text);
    const start = this.#end(this.#size * 2 - 1);
    this.#makeRoom(start, (key.length + text.length) * 3);
    const bytes = this.#bytes;
    const keyEnd = start + bytes.write(key, start);
    const hash = hashBytes(bytes, start, keyEnd, 0);
    const isMatch = (id: number): boolean =>
      bytes.compare(bytes, start, keyEnd, this.#end(id * 2 - 1), this.#end(id * 2)) === 0;
    const found = this.#index.find(hash, isMatch);
    if (found >= 0) return found;

    const id = this.#size++;
    this.#ends[id * 2] = keyEnd;
    this.#ends[id * 2 + 1] = key === text ? keyEnd : keyEnd + bytes.write(text, keyEnd);
    this.#index.add(hash, id);
    return id;
  }

  #end(position: number): number {
    return this.#ends[position] as number;
  }

  #makeRoom(used: number, wanted: number): void {
    if (used + wanted > this.#bytes.length) {
      const larger = Buffer.allocUnsafe((used + wanted) * 2);
      this.#bytes.copy(larger, 0, 0, used);
      this.#bytes = larger;
    }
    if (this.#size * 2 === this.#ends.length) {
      const larger = new Uint32Array(this.#ends.length * 2);
      larger.set(this.#ends);
      this.#ends = larger;
    }
  }
}
