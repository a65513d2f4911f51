import { type DecodedEvent, decodeEventJson } from "@haia-trace/core/internal";
import { hashText } from "./hash-index.js";
import type { LineReader } from "./line-reader.js";
import type { Setup } from "./setup.js";
import { wasMisread } from "./skim.js";
import { decodeTrusted, MisplacedTrust } from "./trust.js";

/** The lines that the plan gives to one operation. */
export interface Stretch {
  start: number;
  end: number;
  /** Zero for the events that have no operation. */
  fingerprint: number;
  /** Too large to hold, and so read from the run again whenever it is needed. */
  isHuge: boolean;
}

/** An operation's events, in the total order. They are first asked for in that order. */
export class Operation {
  readonly size: number;
  id: string | undefined;
  startedAt = "";
  endedAt = "";
  /** Whether any of its strings may need escaping in JSON. */
  hasEscapes = false;
  readonly #stretch: Stretch;
  readonly #reader: LineReader;
  readonly #setup: Setup;
  readonly #held: DecodedEvent[] = [];
  #checked = 0;
  #isAsWritten = true;

  constructor(stretch: Stretch, reader: LineReader, setup: Setup) {
    this.size = stretch.end - stretch.start;
    this.#stretch = stretch;
    this.#reader = reader;
    this.#setup = setup;
  }

  at(index: number): DecodedEvent {
    if (index < this.#held.length) return this.#held[index] as DecodedEvent;
    const line = this.#reader.text(this.#stretch.start + index);
    const decoded = decodeTrusted(decodeEventJson, line);
    if (index === this.#checked) this.#take(line, decoded);
    return decoded;
  }

  jsonAt(index: number): string {
    const isCopy = this.#stretch.isHuge && this.#isAsWritten && index < this.#checked;
    return isCopy ? this.#reader.text(this.#stretch.start + index) : this.at(index).json;
  }

  #take(line: string, decoded: DecodedEvent): void {
    const { event, json } = decoded;
    // The first pass grouped lines by hashes of what it saw of them. This is where that is proved right.
    const fits =
      this.#checked++ > 0
        ? event.context_id === this.id
        : hashText(event.context_id, this.#setup.fingerprintSeed) === this.#stretch.fingerprint;
    if (!fits || wasMisread(line, event, this.#setup)) throw new MisplacedTrust();
    this.id = event.context_id;
    this.startedAt ||= event.occurred_at;
    this.endedAt = event.occurred_at;
    this.hasEscapes ||= json.includes("\\");
    this.#isAsWritten &&= json === line;
    if (!this.#stretch.isHuge) this.#held.push(decoded);
  }
}
