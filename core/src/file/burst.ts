const WRITES_ALWAYS_CHECKED = 256;
/** A test's clock may stand still. */
const MOST_UNCHECKED = 1024;

/**
 * Looking at a run's path costs as much as the rest of a write. In a long burst of writes, at most a millisecond apart,
 * it is done once a millisecond and at the end, and the lines in between are kept in case the file has gone.
 */
export class Burst {
  readonly #check: () => void;
  readonly #unchecked: string[] = [];
  #writes = 0;
  #checkedAt = 0;
  #isCheckDue = false;

  constructor(check: () => void) {
    this.#check = check;
  }

  /** Counts a write, and says whether it may go ahead with no look at the path. */
  maySkipCheck(): boolean {
    const elapsed = Date.now() - this.#checkedAt;
    this.#writes = elapsed > 1 ? 1 : this.#writes + 1;
    return this.#writes > WRITES_ALWAYS_CHECKED && elapsed === 0 && this.#unchecked.length < MOST_UNCHECKED;
  }

  wroteUnchecked(line: string): void {
    this.#unchecked.push(line);
    if (this.#isCheckDue) return;
    this.#isCheckDue = true;
    setImmediate(() => {
      this.#isCheckDue = false;
      if (this.#unchecked.length > 0) this.#check();
    });
  }

  /** Notes a look at the path, and gives up the lines that were written since the last. */
  checked(): string[] {
    this.#checkedAt = Date.now();
    return this.#unchecked.splice(0);
  }
}
