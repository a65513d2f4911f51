import type { Evidence, Question } from "./evidence.js";
import type { Reading } from "./readings.js";
import { comparisonKey } from "./values.js";

/**
 * Sorts readings into groups. Two events are in one group if they answer a link alike, or if a chain of such pairs
 * joins them: a refund names a payment, whose deposit names a payee.
 */
export function grouping(
  evidence: Evidence,
  links: readonly Question[],
): (readings: Reading[]) => Map<number, Reading[]> {
  const parents = new Map<number, number>();
  const rootOf = (position: number): number => {
    let at = position;
    for (let parent = parents.get(at); parent !== undefined; parent = parents.get(at)) {
      const above = parents.get(parent) ?? parent;
      parents.set(at, above);
      at = above;
    }
    return at;
  };
  for (const link of links) {
    const { positions, values } = evidence.of(link);
    const firstWith = new Map<unknown, number>();
    for (const [index, position] of positions.entries()) {
      const key = comparisonKey(values[index]);
      if (key !== undefined && !firstWith.has(key)) firstWith.set(key, position);
      const [own, other] = [rootOf(position), rootOf(firstWith.get(key) ?? position)];
      if (own !== other) parents.set(own, other);
    }
  }
  return (readings) => {
    const groups = new Map<number, Reading[]>();
    for (const reading of readings) {
      const root = rootOf(reading.position);
      if (!groups.has(root)) groups.set(root, []);
      groups.get(root)?.push(reading);
    }
    return groups;
  };
}
