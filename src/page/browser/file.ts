import type { ChallengeCount, Grouping } from "@haia-trace/book";
import { type Address, conditionsIn } from "../model/address.js";
import type {
  About,
  BlockKind,
  Detail,
  Figures,
  FileIndex,
  FindingText,
  NamedUnit,
  PackedRow,
  PaymentList,
  Row,
  Source,
  Timeline,
} from "../model/contract.js";
import { DOWNLOADS } from "../model/downloads.js";
import { listFrom } from "../model/list.js";
import { findingsAbout, matcher } from "../model/match.js";
import { overviewOf } from "../model/overview.js";
import { Tally } from "../model/tally.js";
import type { Answers } from "./answers.js";

/** Answers from the blocks of data in the page's own file. */
export async function fileAnswers(): Promise<Answers> {
  const [[index], rows, findings] = await Promise.all([
    unpackAll<FileIndex>("index"),
    unpackAll<PackedRow[]>("rows"),
    unpackAll<FindingText[]>("findings"),
  ]);
  if (!index) throw new Error("this file is cut short");
  const named = rows.flat().map((row): Row => Object.assign(row, { unit: index.units[row.unit] as NamedUnit }));
  const source = new FileSource(index, named, findings.flat());
  return {
    overview: (address) => overviewOf(source, address),
    list: (address) => source.list(address),
    detail: (address) => source.detail(address),
    async download(name, address) {
      const lines: string[] = [];
      for await (const line of DOWNLOADS[name](source, address)) lines.push(line);
      return new Blob([lines.join("")]);
    },
  };
}

class FileSource implements Source {
  readonly #index: FileIndex;
  readonly #rows: Row[];
  readonly #findings: FindingText[];
  readonly #findingsById: Map<string, FindingText>;
  #timelineBlocks?: Map<string, number[]>;

  constructor(index: FileIndex, rows: Row[], findings: FindingText[]) {
    this.#index = index;
    this.#rows = rows;
    this.#findings = findings;
    this.#findingsById = new Map(findings.map((finding) => [finding.id, finding]));
  }

  async about(): Promise<About> {
    return this.#index.about;
  }

  figures(address: Address, by: Grouping): Promise<Figures> {
    const tally = new Tally(address, by);
    for (const row of this.rows(address)) tally.add(row);
    // A finding that is about no payment meets no condition on one.
    if (conditionsIn(address).every(([name]) => name === "finding" || name === "reason")) {
      for (const finding of this.#findings) {
        if (finding.payments.length === 0 && !finding.acknowledged) tally.addFinding(finding, false);
      }
    }
    return tally.figures(async (ids) => ids.flatMap((id) => this.#findingsById.get(id) ?? []));
  }

  list(address: Address): Promise<PaymentList> {
    return listFrom(this.rows(address), address);
  }

  rows({ filter, narrowing }: Address): Row[] {
    if (filter.run !== undefined) throw new Error("a file cannot be filtered by run; make the report with --run");
    return this.#rows.map(matcher(filter, narrowing)).filter((row) => row !== undefined);
  }

  /** The file holds only their counts over the whole report. */
  async challenges(address: Address): Promise<ChallengeCount[]> {
    return conditionsIn(address).length === 0 ? this.#index.challenges : [];
  }

  async detail({ params }: Address): Promise<Detail> {
    const [operation, id] = [params.get("operation") ?? "", params.get("payment")];
    const row = this.#rows.find((candidate) =>
      id === null ? candidate.receipts.some((receipt) => receipt.operation === operation) : candidate.id === id,
    );
    const operations = row?.receipts.map((receipt) => receipt.operation) ?? [operation];
    return {
      row,
      findings: findingsAbout(row, operation, this.#findings),
      timelines: await this.#timelines(operations),
    };
  }

  async #timelines(operations: readonly string[]): Promise<Timeline[]> {
    this.#timelineBlocks ??= new Map((await unpackAll<[string, number[]][]>("timeline-blocks")).flat());
    const places = new Set(operations.flatMap((operation) => this.#timelineBlocks?.get(operation) ?? []));
    const blocks = blocksOf("timelines").filter((_, place) => places.has(place));
    const timelines = await Promise.all(blocks.map(unpack<Timeline[]>));
    return timelines.flat().filter(({ operation }) => operations.includes(operation));
  }
}

function blocksOf(kind: BlockKind): Element[] {
  return [...document.querySelectorAll(`script[data-kind="${kind}"]`)];
}

function unpackAll<Value>(kind: BlockKind): Promise<Value[]> {
  return Promise.all(blocksOf(kind).map(unpack<Value>));
}

function unpack<Value>(block: Element): Promise<Value> {
  const text = atob(block.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  // Uint8Array.from with a mapping function is ten times slower.
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const packed = new Response(bytes).body as ReadableStream;
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
}
