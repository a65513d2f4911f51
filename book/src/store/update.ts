import { judgeOperation } from "../judge/operation.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { groupBy, pagesOf } from "../keys.js";
import type { Sql, SqlParameter } from "../sql/database.js";
import { nextId, recall, remember } from "../sql/schema.js";
import type { Batch } from "./batch.js";
import { insertBlocks, PLACES_A_BLOCK } from "./blocks.js";
import { Operations, type Part, type StoredOperation } from "./operations.js";
import { Payments } from "./payments.js";

const PARTS_AT_ONCE = 10_000;
const OPERATIONS_A_WRITE = 1000;

/** A change to the book inside one transaction: events go in, and what they touch is judged again. */
export class Update {
  readonly sql: Sql;
  readonly rules: Rules;
  readonly operations: Operations;
  readonly payments: Payments;
  readonly #next: { block: number; part: number; receipt: number };
  readonly #changedParts = new Set<number>();

  static async begin(sql: Sql, rules: Rules): Promise<Update> {
    // A block's id is never used again, so that a process can keep what it has learned of blocks.
    const block = (await recall<number>(sql, "book.next_block")) ?? 1;
    const next = { block, part: await nextId(sql, "parts"), receipt: await nextId(sql, "receipts") };
    return new Update(sql, rules, await Operations.open(sql), next);
  }

  private constructor(
    sql: Sql,
    rules: Rules,
    operations: Operations,
    next: { block: number; part: number; receipt: number },
  ) {
    this.sql = sql;
    this.rules = rules;
    this.operations = operations;
    this.payments = new Payments(sql, rules);
    this.#next = next;
  }

  get nextBlock(): number {
    return this.#next.block;
  }

  /** Stores a batch's events, and gives the id of its first block. They count once `addParts` has been called. */
  async addBlocks({ blocks, run }: Batch, file: number | null): Promise<number> {
    const first = this.#next.block;
    this.#next.block += blocks.length;
    await insertBlocks(this.sql, blocks, first, run, file);
    return first;
  }

  addParts(batch: Batch, firstBlock: number): Promise<void> {
    return this.addAllParts([[batch, firstBlock]]);
  }

  async addAllParts(batches: readonly [batch: Batch, firstBlock: number][]): Promise<void> {
    const parts = batches.flatMap(([{ run, parts }, firstBlock]) =>
      parts.map((part) => ({ ...part, run, firstBlock })),
    );
    const known = new Set(
      (await this.operations.relativesOf(parts.filter(({ sides }) => sides))).map(({ name }) => name),
    );
    // A part is not its whole operation if another of these batches has one too.
    if (batches.length > 1)
      for (const [name, { length }] of groupBy(parts, ({ name }) => name)) if (length > 1) known.add(name);
    const fresh: Side[] = [];
    const rows = parts.map(({ name, run, is_global, opening, places, sides, firstBlock }) => {
      const id = this.#next.part++;
      // Most operations begin and end within a batch, and need not be read again.
      if (sides && !known.has(name)) fresh.push(...this.#numbered(sides, id));
      else this.#changedParts.add(id);
      return [id, name, run, is_global, opening, places.map((place) => place + firstBlock * PLACES_A_BLOCK).join()];
    });
    await this.sql.insert("parts", ["id", "name", "run", "is_global", "opening", "places"], rows);
    await this.sql.insert(
      "challenges",
      ["at", "event", "run", "resource", "is_answer"],
      batches.flatMap(([{ challenges }]) => challenges),
      "ON CONFLICT DO NOTHING",
    );
    await this.sql.insert(
      "acknowledgements",
      ["finding", "run", "at", "note"],
      batches.flatMap(([{ acknowledgements }]) => acknowledgements),
      "ON CONFLICT DO NOTHING",
    );
    for (const [{ run, tally }] of batches) this.payments.tallies.of([run]).merge(tally);
    await this.payments.replace([], fresh);
  }

  /** Has the operations of the parts that a query selects, as `id`, judged again. */
  async rejudge(query: string, ...parameters: SqlParameter[]): Promise<void> {
    for (const { id } of await this.sql.all<{ id: number }>(query, ...parameters)) this.#changedParts.add(id);
  }

  /** Judges what changed, and writes the sums. Gives the operations in which two different events have one id. */
  async finish(): Promise<Pick<StoredOperation, "clash" | "clashing">[]> {
    const clashes: Pick<StoredOperation, "clash" | "clashing">[] = [];
    for (const page of pagesOf(
      [...this.#changedParts].sort((left, right) => left - right),
      PARTS_AT_ONCE,
    )) {
      const operations = await this.operations.around(page.filter((id) => this.#changedParts.has(id)));
      const sides = new Map<number, Side[]>();
      for await (const operation of this.operations.read(operations)) {
        const { id, clash, clashing } = operation;
        if (clash) clashes.push({ clash, clashing });
        sides.set(id, judgeOperation(operation, this.rules));
      }
      for (const some of pagesOf(operations, OPERATIONS_A_WRITE)) await this.#replace(some, sides);
    }
    this.#changedParts.clear();
    await this.payments.save();
    await remember(this.sql, "book.next_block", this.#next.block);
    return clashes;
  }

  async #replace(operations: readonly Part[][], sides: ReadonlyMap<number, Side[]>): Promise<void> {
    const partIds = operations.flat().map(({ id }) => id);
    for (const id of partIds) this.#changedParts.delete(id);
    const old = await this.payments.sides.where("operation IN (?)", partIds);
    const fresh = operations.flatMap(([first]) => this.#numbered(sides.get(first?.id ?? 0) ?? [], first?.id ?? 0));
    await this.payments.replace(old, fresh);
  }

  #numbered(sides: Side[], operation: number): Side[] {
    for (const side of sides) {
      side.id = this.#next.receipt++;
      side.operation = operation;
    }
    return sides;
  }
}
