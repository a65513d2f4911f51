import { isDeepStrictEqual } from "node:util";
import { decodeEventLine, TraceError, type TraceEvent } from "@haia-trace/core";
import { type RunLine, readRunLines } from "@haia-trace/core/file";
import { readLineParts } from "@haia-trace/core/internal";
import { type Envelope, EventTable, type Place } from "./event-table.js";
import { badLinesError, LineNotes, MOST_BAD_LINES_SHOWN } from "./line-notes.js";
import { type Source, type SourceFiles, totalBytes } from "./sources.js";
import type { Speller } from "./spelling.js";

export interface ScanOptions {
  speller: Speller;
  skipBadLines: boolean;
  /** Take a line that opens as our recorder writes it on trust, and leave its parsing to the second pass. */
  skim: boolean;
}

/** A line that was taken on trust turned out to be bad. The build starts again without skimming. */
export class MisplacedTrust extends Error {}

const PLAIN = String.raw`[^"\\\x00-\x1f]+`;
const RECORDER_ENVELOPE = new RegExp(
  String.raw`^\{"event_id":"(${PLAIN})","event_type":"(${PLAIN})","occurred_at":"([-\d]{10}T[:.\d]{12}Z)",` +
    String.raw`(?:"context_id":"(${PLAIN})",)?"seq":(\d{1,15}),"adapter":"${PLAIN}",(?:"role":"(${PLAIN})",)?"payload":\{`,
);

type SkimmedEvent = Envelope & Pick<TraceEvent, "event_type" | "role">;

function skimLine(text: string): SkimmedEvent | undefined {
  const found = (text.endsWith("}}") || text.endsWith("}}\r")) && RECORDER_ENVELOPE.exec(text);
  if (!found) return undefined;
  return {
    event_id: found[1] as string,
    event_type: found[2] as string,
    occurred_at: found[3] as string,
    context_id: found[4],
    seq: Number(found[5]),
    role: found[6],
  };
}

/** Decodes a line that the scan accepted. */
export function decodeTrusted<Decoded>(decode: (text: string) => Decoded, text: string): Decoded {
  try {
    return decode(text);
  } catch (error) {
    throw error instanceof TraceError ? new MisplacedTrust() : error;
  }
}

/** The first pass: finds every event, and every line that is torn, bad or a repeat. */
export class Scan {
  readonly table: EventTable;
  readonly torn: LineNotes = new LineNotes();
  readonly bad: LineNotes = new LineNotes();
  duplicates = 0;
  readonly #sources: readonly Source[];
  readonly #files: SourceFiles;
  readonly #options: ScanOptions;

  constructor(sources: readonly Source[], files: SourceFiles, options: ScanOptions) {
    this.#sources = sources;
    this.#files = files;
    this.#options = options;
    this.table = new EventTable(totalBytes(sources));
  }

  /** Yields the number of bytes read so far. */
  *run(): Generator<number, void> {
    for (const source of this.#sources) {
      for (const lines of readRunLines(source.path, source.bytes)) {
        for (const line of lines) this.#takeLine(source, line);
        yield source.base + (lines[0]?.offset ?? 0);
      }
    }
    if (this.bad.count > 0 && !this.#options.skipBadLines) throw this.#failure();
  }

  #takeLine(source: Source, { text, offset, size, number, error }: RunLine): void {
    const place: Place = { offset: source.base + offset, size, line: number };
    const skimmed = this.#options.skim && !error && skimLine(text);
    if (skimmed) {
      this.#takeEvent(source, skimmed, place);
      return;
    }
    for (const part of error ? [{ error }] : readLineParts(text)) {
      if (part.error?.code === "torn_line") this.torn.add(source.path, number, part.error.message);
      else if (part.error) this.#refuse(source, number, part.error.message);
      else this.#takeEvent(source, part.event, narrowed(place, text, part.start, part.end));
    }
  }

  #takeEvent(source: Source, event: SkimmedEvent, place: Place): void {
    const misspelling = this.#options.speller(event);
    if (misspelling) {
      this.#refuse(source, place.line, misspelling);
      return;
    }
    const twin = this.table.add(
      event,
      place,
      (row) => this.#eventAt(this.table.placeOf(row)).event_id === event.event_id,
    );
    if (twin >= 0) this.#takeRepeat(source, twin, place);
  }

  /** A fact delivered twice is stamped with two `seq`s, and is still one fact. */
  #takeRepeat(source: Source, twin: number, place: Place): void {
    const twinPlace = this.table.placeOf(twin);
    const [earlier, later] = [this.#eventAt(twinPlace), this.#eventAt(place)];
    if (isDeepStrictEqual({ ...earlier, seq: 0 }, { ...later, seq: 0 })) {
      this.duplicates++;
      if (later.seq < earlier.seq) this.table.move(twin, place, later.seq);
      return;
    }
    const twinSource = this.#files.sourceAt(twinPlace.offset);
    const where = twinSource === source ? `line ${twinPlace.line}` : `${twinSource.path}:${twinPlace.line}`;
    this.#refuse(source, place.line, `a different event, at ${where}, has the same event_id "${later.event_id}"`);
  }

  #eventAt({ offset, size }: Place): TraceEvent {
    return decodeTrusted(decodeEventLine, this.#files.text(offset, size));
  }

  #refuse(source: Source, line: number, reason: string): void {
    this.bad.add(source.path, line, reason);
    if (this.bad.count === MOST_BAD_LINES_SHOWN && !this.#options.skipBadLines) throw this.#failure();
  }

  /** A skimmed line may be bad too, and the user should hear of all of them at once. */
  #failure(): Error {
    return this.#options.skim ? new MisplacedTrust() : badLinesError(this.bad);
  }
}

/** The place of part of a line. It is measured from the end, because a torn stump may not be valid UTF-8. */
function narrowed(line: Place, text: string, start: number, end: number): Place {
  if (start === 0 && end === text.length) return line;
  const size = Buffer.byteLength(text.slice(start, end));
  return { offset: line.offset + line.size - Buffer.byteLength(text.slice(start)), size, line: line.line };
}
