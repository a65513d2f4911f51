/** A map that keeps at least its latest `capacity` entries and at most twice as many, so abandoned ones cost nothing. */
export class Recent<Value> {
  readonly #capacity: number;
  #newer = new Map<string, Value>();
  #older = new Map<string, Value>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get(key: string): Value | undefined {
    return this.#newer.get(key) ?? this.#older.get(key);
  }

  set(key: string, value: Value): void {
    if (this.#newer.size >= this.#capacity) [this.#older, this.#newer] = [this.#newer, new Map()];
    this.#newer.set(key, value);
  }

  delete(key: string): void {
    this.#newer.delete(key);
    this.#older.delete(key);
  }
}

/** Payments that may be in flight before capture starts to forget which events it has already recorded. */
export const MOST_IN_FLIGHT = 8192;
