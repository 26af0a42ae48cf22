export function sum<T>(items: readonly T[], weigh: (item: T) => number): number {
  return items.reduce((total, item) => total + weigh(item), 0);
}

export function sizeOf(items: readonly { sizeBytes: number }[]): number {
  return sum(items, (item) => item.sizeBytes);
}

/** A sorted copy. Row keys in lower-case hex sort like their bytes. */
export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return items.toSorted((a, b) => +(keyOf(a) > keyOf(b)) - +(keyOf(a) < keyOf(b)));
}

/** The items with equal keys, in the order in which each key first appears. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
