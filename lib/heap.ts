type Compare<T> = (a: T, b: T) => number;

/** A binary heap whose top can change in place, which is all that a merge does to it. */
export class Heap<T> {
  private readonly items: T[];

  constructor(
    items: readonly T[],
    private readonly compare: Compare<T>,
  ) {
    this.items = items.toSorted(compare);
  }

  get top(): T | undefined {
    return this.items[0];
  }

  /** Whether another item equals the top, by an order that the heap's own refines. */
  isTopTied(compare: Compare<T>): boolean {
    const { items } = this;
    return (
      (items.length > 1 && compare(items[0]!, items[1]!) === 0) ||
      (items.length > 2 && compare(items[0]!, items[2]!) === 0)
    );
  }

  /** Restores the order after the top has moved on. */
  siftDown(): void {
    const { items, compare } = this;
    const moved = items[0]!;
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && compare(items[child + 1]!, items[child]!) < 0) child++;
      if (compare(moved, items[child]!) < 0) break;
      items[at] = items[child]!;
      at = child;
    }
    items[at] = moved;
  }

  removeTop(): void {
    const last = this.items.pop()!;
    if (this.items.length === 0) return;
    this.items[0] = last;
    this.siftDown();
  }
}
