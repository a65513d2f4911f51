const HEX = /^0x[0-9a-f]+$/;

/** 53 bits, for indexes. Books store these, so the function must never change. */
export function hashText(text: string): number {
  let low = 0x6a09e667;
  let high = 0x3c6ef372;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    low = Math.imul(low ^ unit, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high ^ unit, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (Math.imul(high ^ low, 0xc2b2ae35) >>> 11) * 2 ** 32 + (low >>> 0);
}

/** `0x` hex is the same in either case. Unlike an amount, an id of "007" is not "7". */
export function identityKey(text: string): string {
  const lower = text.startsWith("0x") ? text.toLowerCase() : text;
  return lower === text || HEX.test(lower) ? lower : text;
}

const UNSTORABLE = /[\\\0\p{Cs}]/u;

/** Neither database keeps a NUL or half a surrogate pair, so such text is escaped as in JSON. */
export function toColumn(text: string): string;
export function toColumn(text: string | null | undefined): string | null;
export function toColumn(text: string | null | undefined): string | null {
  return text == null ? null : UNSTORABLE.test(text) ? JSON.stringify(text).slice(1, -1) : text;
}

export function fromColumn(column: string): string;
export function fromColumn(column: string | null): string | undefined;
export function fromColumn(column: string | null): string | undefined {
  return column?.includes("\\") ? JSON.parse(`"${column}"`) : (column ?? undefined);
}

/** `Map.groupBy`, which Node 20 lacks, without the items that have no key. */
export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key | undefined,
): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The values that some items have, once each. */
export function distinct<Item, Value>(items: Iterable<Item>, read: (item: Item) => Value | null | undefined): Value[] {
  const values = new Set<Value | null | undefined>();
  for (const item of items) values.add(read(item));
  return [...values].filter((value) => value != null);
}

export function* pagesOf<Item>(items: readonly Item[], size: number): Generator<Item[], void> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}
