/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The first of the items that compare highest. There must be at least one. */
export function greatest<Item>(items: readonly Item[], compare: (left: Item, right: Item) => number): Item {
  return items.reduce((best, item) => (compare(item, best) > 0 ? item : best));
}

/** The different values, without the undefined. */
export function distinct<Item, Value>(items: readonly Item[], read: (item: Item) => Value | undefined): Value[] {
  return [...new Set(items.map(read))].filter((value) => value !== undefined);
}
