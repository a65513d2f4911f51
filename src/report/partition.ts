/** The numbers below a size, in sets that can be joined. A set is named by its lowest member. */
export class Partition {
  readonly #parent: Int32Array;
  /** Each set is a ring, so that joining two takes one swap. */
  readonly #next: Int32Array;

  constructor(size: number) {
    this.#parent = new Int32Array(size).map((_, member) => member);
    this.#next = this.#parent.slice();
  }

  root(member: number): number {
    const parent = this.#parent;
    let at = member;
    while (parent[at] !== at) {
      parent[at] = parent[parent[at] as number] as number;
      at = parent[at] as number;
    }
    return at;
  }

  /** Returns the root of the joined set. */
  join(left: number, right: number): number {
    const [one, other] = [this.root(left), this.root(right)];
    const next = this.#next;
    this.#parent[Math.max(one, other)] = Math.min(one, other);
    [next[one], next[other]] = [next[other] as number, next[one] as number];
    return Math.min(one, other);
  }

  /** The members of this one's set, lowest first. */
  members(member: number): number[] {
    const members = [member];
    for (let at = this.#next[member] as number; at !== member; at = this.#next[at] as number) members.push(at);
    return members.length > 1 ? members.sort((left, right) => left - right) : members;
  }
}
