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
