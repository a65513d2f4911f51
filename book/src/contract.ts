import type {
  Completeness,
  Money,
  MoneyState,
  Movement,
  OperationTemplate,
  Receipt,
  SideDirection,
  TraceEvent,
} from "@haia-trace/core";
import type { Database, Sql } from "./sql/database.js";

/** `internal`: the book holds both the buyer and the seller. Directions are never added together. */
export type Direction = SideDirection | "internal";

/** What amounts are counted in. Only amounts of one unit may be added. */
export interface Unit {
  asset: string | null;
  /** One name for the network, however the events spelt it. */
  network: string | null;
  /** Set if no asset is named: nothing says that two templates then count the same thing. */
  template?: string;
  /** Where a pack knows the asset. */
  symbol?: string;
  decimals?: number;
  test: boolean;
}

/** Every condition must hold. Those on time, state and parties are tested on each movement. */
export interface Filter {
  /** Epoch milliseconds, or an ISO-8601 time. Both ends are included. */
  since?: number | string;
  until?: number | string;
  /** What has an event in this run. */
  run?: string;
  /** Of a list, any one. `null` stands for payments whose templates do not say. */
  direction?: Direction | null | (Direction | null)[];
  money?: MoneyState | MoneyState[];
  verified?: boolean;
  payee?: string;
  payer?: string;
  resourceHost?: string;
  tags?: Record<string, string>;
  /** What has an open finding of this kind. */
  finding?: string;
  /** What has a receipt from one of these templates. */
  template?: string | string[];
  asset?: string;
  network?: string;
  test?: boolean;
  /** The payment that an operation of exactly this id, or of one of these, belongs to. */
  operation?: string | string[];
  purchaseId?: string;
  /** What has a receipt with one of these references. */
  reference?: string | string[];
}

export interface Page {
  newestFirst?: boolean;
  offset?: number;
  limit?: number;
}

export type Grouping =
  "payee" | "payer" | "resource" | "host" | "template" | "hour" | "day" | "month" | `tag:${string}`;

/** An exact sum of movements. */
export interface Total extends Unit {
  /** What the movements have in common, if they were grouped. `null` if they lack that fact. */
  key?: string | null;
  /** Grouped by payee: the hosts that it was paid at. */
  hosts?: string[];
  direction: Direction | null;
  state: MoneyState;
  /** In the events' own units. */
  amount: string;
  count: number;
  /** How many of `count` are verified, and how many have no known amount. */
  verified: number;
  without_amount: number;
}

/** What `recall("book.closed-hours")` gives. Totals up to `before` may be kept for as long as `edition` stays the same. */
export interface ClosedHours {
  /** A whole hour, in epoch milliseconds. */
  before: number;
  edition: string;
}

/** One side's receipt, as a payment names it. */
export interface PaymentReceipt {
  run: string;
  operation: string;
  template: string;
  completeness: Completeness;
  state?: MoneyState;
}

/** One payment, as all of its receipts tell it. */
export interface Payment extends Unit {
  /** The same in every book that holds these events. */
  id: string;
  started_at: string;
  direction: Direction | null;
  state: MoneyState;
  verified: boolean;
  amount?: string;
  payer?: string;
  payee?: string;
  resource?: string;
  host?: string;
  reference?: string;
  payment_id?: string;
  purchase_id?: string;
  tags: Record<string, string>;
  /** The names of the templates that saw it, as `x402-buyer + x402-seller`. */
  templates: string;
  /** In a filtered list, those that pass the filter: they add up to the filter's totals. */
  movements: Movement[];
  /** The one that decided the state comes first. */
  receipts: PaymentReceipt[];
  /** Its open findings. */
  findings: { id: string; kind: string; reason: string }[];
}

/** Something that needs a person. One about the book itself, such as a failing job, has no payment. */
export interface Finding {
  /** The same for as long as it is the same trouble with the same payment. */
  id: string;
  kind: string;
  /** The recorded cause, in a few words that findings are counted by. It may be another party's text. */
  reason: string;
  detail: string;
  /** With its values filled in. */
  next_step: string;
  /** When the evidence for it occurred. The grace is counted from here. */
  at: string;
  acknowledged?: { at: string; note?: string };
  /** The receipt to look at first. */
  receipt?: PaymentReceipt;
  /** For a repeated purchase, the last one. */
  payment?: Payment;
  /** How many payments it is about, and for a repeated purchase the last 100 of them. */
  count: number;
  payments?: Payment[];
}

export interface FindingFilter extends Filter {
  ids?: string[];
  /** By default, only the open ones. */
  includeAcknowledged?: boolean;
  /** Only those whose evidence occurred at or before this time, in epoch milliseconds. */
  raisedBy?: number;
}

export interface FindingCount {
  kind: string;
  reason: string;
  test: boolean;
  count: number;
}

/** `money`, `verified`, `template` and `run` are tested on the receipt itself, and the rest on its payment. */
export interface ReceiptFilter extends Filter {
  status?: Completeness;
  /** Leave out the receipts of the payment's other operations. */
  ownOnly?: boolean;
}

/** Enough of a receipt to list it without reading its events. */
export interface ReceiptSummary {
  /** The latest of the runs that hold its events, or the run that was asked for. */
  run: string;
  runs: string[];
  operation: string;
  completeness: Completeness;
  template: string;
  started_at: string;
  ended_at: string;
  /** The required stages not confirmed, the types of the standing faults and the broken checks, where there are any. */
  missing?: string[];
  faults?: string[];
  violations?: string[];
  money?: Omit<Money, "events">;
  test: boolean;
  tags?: Record<string, string>;
}

/** A receipt, assembled from the book's events when it is asked for. */
export interface AssembledReceipt {
  summary: ReceiptSummary;
  receipt: Receipt;
  template: OperationTemplate;
  /** The name of the template's file. */
  templateName: string;
  /** The receipt as JSON, with every number of its events digit for digit. */
  json(): string;
}

/** Requests for payment that a seller made, and how many were followed by one. */
export interface ChallengeCount {
  resource: string | null;
  challenges: number;
  answered: number;
  unpaid: number;
}

/** Why an answer may not be the whole story. */
export interface Caveats {
  /** Sentences for a person. They include the unreadable files. */
  warnings: string[];
  unreadable: { run: string; path: string; reason: string }[];
  /** Torn or bad lines, which no receipt takes into account. */
  lines_left_out: number;
}

/** Why a batch's event was not taken. */
export interface Rejection {
  index: number;
  code: string;
  message: string;
}

/** Events for one run. */
export interface Delivery {
  run: string;
  events: readonly (TraceEvent | string)[];
}

export interface Appended {
  accepted: number;
  duplicates: number;
  rejections: Rejection[];
}

/** The questions that a book answers. Lists are oldest first, and stream. */
export interface BookView {
  /** Real money first; then by direction, unit and state; then the largest first, or by date where the key is one. */
  totals(filter?: Filter, by?: Grouping): Promise<Total[]>;
  payments(filter?: Filter, page?: Page): AsyncIterable<Payment>;
  /** How many payments and receipts pass, in how many runs, and the first and last time among them. */
  extent(filter?: Filter): Promise<{ payments: number; receipts: number; runs: number; first?: string; last?: string }>;
  /** Real money first, then the most pressing kind, then the newest. */
  findings(filter?: FindingFilter, page?: Page): AsyncIterable<Finding>;
  findingCounts(filter?: FindingFilter): Promise<FindingCount[]>;
  summaries(filter?: ReceiptFilter, page?: Page): AsyncIterable<ReceiptSummary>;
  receipts(filter?: ReceiptFilter, page?: Page): AsyncIterable<AssembledReceipt>;
  /** The first few operation ids that start with `prefix`; only the exact one, if there is one. */
  operationIds(prefix: string, most?: number): Promise<string[]>;
  challenges(filter?: Pick<Filter, "since" | "until" | "run" | "resourceHost">): Promise<ChallengeCount[]>;
  /** The values that a filter can name, so that a misspelt one can be caught. Tags are `NAME=VALUE`. */
  knownValues(field: "payee" | "payer" | "host" | "tag" | "run" | "finding"): Promise<string[]>;
  caveats(run?: string): Promise<Caveats>;
  /** The name of the run that started last, of those that were read from files if there are any. */
  latestRun(): Promise<string | undefined>;
  eventCount(): Promise<number>;
  /** A small JSON value that a plugin keeps in the book, such as where an audit ended. It is not in `book export`. */
  recall<Value>(name: string): Promise<Value | undefined>;
  /** The database itself, for a plugin's own tables. */
  readonly sql: Sql;
}

/** A view in a transaction: it sees its own writes, and no other writer runs until it ends. */
export interface BookWriter extends BookView {
  /**
   * Takes events in and judges what they change. One that the run already holds is a duplicate. An event may also be
   * given as its JSON, which keeps long numbers exact.
   */
  append(run: string, events: readonly (TraceEvent | string)[]): Promise<Appended>;
  /** As `append` for each in turn, but much faster. */
  appendAll(deliveries: readonly Delivery[]): Promise<Appended[]>;
  remember(name: string, value: unknown): Promise<void>;
  /** Closes findings, and records that as events. */
  acknowledge(ids: readonly string[], note?: string): Promise<Finding[]>;
  /** Opens a finding that is about no payment, or with no `trouble` closes it. */
  setTrouble(kind: string, subject: string, trouble?: Pick<Finding, "reason" | "detail" | "next_step">): Promise<void>;
}

/** What the packs know, as the book keeps it. */
export interface Glossary {
  unitOf(asset: string | null | undefined, network: string | null | undefined): Unit;
  /** The network's name in words, where a pack gives one. */
  networkName(network: string): string;
  /** Every asset that a pack lists under this symbol. */
  unitsNamed(symbol: string): Unit[];
  meaningOf(eventType: string): string | undefined;
  /** What the event says of why it happened. */
  reasonsOf(event: TraceEvent): string[];
  /** Whether the event is an independent witness's word, or the host's own. */
  isProof(eventType: string): boolean;
  /** Whether it is normal for the event to be in no operation. */
  isRoutine(eventType: string): boolean;
}

export interface RefreshOptions {
  /** Look at the given files alone, for a caller who knows that no other has changed. */
  only?: boolean;
}

/** An open book. Each question first takes in whatever is new in the trace folder. */
export interface Book extends Omit<BookView, "sql"> {
  /** The trace folder. */
  readonly folder: string;
  readonly database: Database;
  readonly glossary: Glossary;
  /** Takes in what is new in the trace folder and in these other run files, and judges what that changes. */
  refresh(paths?: readonly string[], options?: RefreshOptions): Promise<void>;
  /** Several questions about the book as it stands at one moment. It does not refresh. */
  read<Result>(work: (view: BookView) => Promise<Result>): Promise<Result>;
  /** One transaction, synced to disk when it resolves. It does not refresh. */
  write<Result>(work: (writer: BookWriter) => Promise<Result>): Promise<Result>;
  /** `BookWriter.append` in a transaction of its own. */
  append(run: string, events: readonly (TraceEvent | string)[]): Promise<Appended>;
  close(): Promise<void>;
}
