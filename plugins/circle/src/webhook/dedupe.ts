import { TraceError, type TraceEvent } from "@haia-trace/core";

export interface DedupeStore {
  /** Remembers an id, and says whether it is new. */
  firstSeen(id: string): boolean | Promise<boolean>;
  /** Takes back `firstSeen` for an event that could not be written. */
  forget(id: string): unknown;
}

/** Keeps an event. It refuses by returning false or by throwing, and may do either asynchronously. */
export type WriteEvent = (event: TraceEvent) => unknown;

/** Remembers at least the latest `capacity` ids, and at most twice as many. */
export function createMemoryDedupeStore({ capacity = 100_000 } = {}): DedupeStore {
  let [recent, older] = [new Set<string>(), new Set<string>()];
  return {
    firstSeen(id) {
      if (recent.has(id) || older.has(id)) return false;
      if (recent.size >= capacity) [recent, older] = [new Set(), recent];
      recent.add(id);
      return true;
    },
    forget(id) {
      recent.delete(id);
      older.delete(id);
    },
  };
}

/** Gives a function that resolves once an event is kept: to true if this call wrote it, and false if another did. */
export function writingOnce(
  write: WriteEvent,
  store: DedupeStore,
): (id: string, event: TraceEvent) => Promise<boolean> {
  const underWay = new Map<string, Promise<boolean>>();
  /** Ids that the store still has, though their events were not written. */
  const unforgotten = new Set<string>();

  async function writeIfNew(id: string, event: TraceEvent): Promise<boolean> {
    if (!unforgotten.delete(id) && !(await store.firstSeen(id))) return false;
    try {
      if ((await write(event)) === false) throw new TraceError("write_failed", "the event could not be written");
      return true;
    } catch (error) {
      unforgotten.add(id);
      await store.forget(id);
      unforgotten.delete(id);
      throw error;
    }
  }

  return (id, event) => {
    // A copy that arrives during the first write is no duplicate until that write succeeds.
    const first = underWay.get(id);
    if (first) return first.then(() => false);
    const writing = writeIfNew(id, event).finally(() => underWay.delete(id));
    underWay.set(id, writing);
    return writing;
  };
}
