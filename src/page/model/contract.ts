import type { ChallengeCount, Direction, Finding, Grouping, Payment, Total, Unit } from "@haia-trace/book";
import type { Completeness } from "@haia-trace/core";
import type { Address } from "./address.js";

/** The browser has no glossary, so a unit travels with its name. */
export interface NamedUnit extends Unit {
  key: string;
  name: string;
}

export type Sum = Omit<Total, keyof Unit> & { unit: NamedUnit };
export type Row = Omit<Payment, keyof Unit> & { unit: NamedUnit };

/** Money that may be added up: one unit, going one way. */
export interface Flow {
  unit: NamedUnit;
  direction: Direction | null;
}

/** Enough of a payment to name it and link to it. */
export type PaymentLink = Pick<Row, "id" | "unit" | "amount" | "started_at"> & { operation: string; subject: string };

export type FindingText = Omit<Finding, "receipt" | "payment" | "payments"> & {
  operation?: string;
  /** The one to look at comes last. */
  payments: PaymentLink[];
};

export interface ReasonFigures {
  reason: string;
  count: number;
  latest?: FindingText;
}

/** The open findings of one kind, on real or on test money. */
export interface KindFigures {
  kind: string;
  test: boolean;
  count: number;
  totals: Sum[];
  reasons: ReasonFigures[];
}

export interface Extent {
  payments: number;
  totals: Sum[];
}

/** Everything that is counted for one address, with nothing left off. */
export interface Figures extends Extent {
  /** By day, or by hour where the days are few. */
  overTime: Sum[];
  groups: Sum[];
  findings: KindFigures[];
}

/** The stretch of a list that holds the address's page. */
export interface PaymentList extends Extent {
  offset: number;
  rows: Row[];
}

/** What holds at every address. */
export interface About {
  /** The conditions that the report was made with. */
  scope: string[];
  warnings: string[];
  by: Grouping;
  tagNames: string[];
  /** The most pressing first. */
  findingKinds: string[];
}

export type Tone = "good" | "warn" | "bad" | "plain";

/** One side's receipt, in words. */
export interface Timeline {
  operation: string;
  template: string;
  runs: string[];
  completeness: Completeness;
  says?: string;
  nextStep: string;
  /** What went wrong, then each stage. */
  lines: { tone: Tone; mark: string; label: string; text: string; figures: [label: string, value: string][] }[];
  events: TimelineEvent[];
  eventsLeftOut: number;
}

export interface TimelineEvent {
  at: string;
  type: string;
  meaning?: string;
  origin: string;
  /** What it is evidence of. */
  roles: [Tone, string][];
  payload: string;
}

/** An operation whose template tells of no money has findings and timelines, but no row. */
export interface Detail {
  row?: Row;
  findings: FindingText[];
  timelines: Timeline[];
}

/** Where the page's data comes from: a book, or the file itself. */
export interface Source {
  about(): Promise<About>;
  figures(address: Address, by: Grouping): Promise<Figures>;
  list(address: Address): Promise<PaymentList>;
  /** Real money first, then the newest. */
  rows(address: Address): AsyncIterable<Row> | Iterable<Row>;
  challenges(address: Address): Promise<ChallengeCount[]>;
  detail(address: Address): Promise<Detail>;
}

/** The first items of a list, and how many follow. */
export interface Cut<Item> {
  items: Item[];
  more: number;
}

export interface Group {
  key: string | null;
  hosts: string[];
  sums: Sum[];
}

export interface Breakdown extends Flow {
  groups: Cut<Group>;
  /** The totals of the groups that were cut. */
  rest: Sum[];
}

export interface Chart extends Flow {
  step: "hour" | "day" | "month";
  bars: Group[];
}

/** The figures, cut to what a screen shows. */
export interface Overview {
  about: About;
  payments: number;
  /** The first and last day on which money moved. */
  days?: [string, string];
  flows: Cut<Flow & { sums: Sum[] }>;
  chart?: Chart;
  findings: (Omit<KindFigures, "reasons"> & { reasons: Cut<ReasonFigures> })[];
  by: Grouping;
  breakdowns: Breakdown[];
  challenges: Cut<ChallengeCount> & { total: ChallengeCount };
}

/** A block of the file's data that is read before the others. */
export interface FileIndex {
  about: About;
  units: NamedUnit[];
  challenges: ChallengeCount[];
}

/** A row in the file names its unit by position. */
export type PackedRow = Omit<Row, "unit"> & { unit: number };
export type BlockKind = "index" | "rows" | "findings" | "timelines" | "timeline-blocks";
