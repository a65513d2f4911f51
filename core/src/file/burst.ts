const WRITES_ALWAYS_CHECKED = 256;

/**
 * Looking at a run's path costs as much as the rest of a write. In a long burst of writes with no pause between them,
 * it is done once a millisecond and at the end, and the lines in between are kept in case the file has gone.
 */
export class Burst {
  readonly #onEnd: () => void;
  #writes = 0;
  #checkedAt = 0;
  #unchecked: string[] = [];

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  /** Counts a write, and says whether it may go ahead with no look at the path. */
  maySkipCheck(): boolean {
    if (this.#writes++ === 0) queueMicrotask(() => this.#end());
    return this.#writes > WRITES_ALWAYS_CHECKED && Date.now() === this.#checkedAt;
  }

  wroteUnchecked(line: string): void {
    this.#unchecked.push(line);
  }

  /** Notes a look at the path, and gives up the lines that were written since the last. */
  checked(): string[] {
    this.#checkedAt = Date.now();
    return this.#unchecked.splice(0);
  }

  #end(): void {
    this.#writes = 0;
    if (this.#unchecked.length > 0) this.#onEnd();
  }
}
