import { int32At } from '../bytes/bytes';
import { wordsOf } from '../bytes/words';
import { CellView, compareRows, firstCellAt, type Dictionary, type RowSink } from './fragment';
import { RowJoiner } from './row-joiner';
import { MAX_FRAGMENTS, orderByRow } from './row-order';

/** What one record may add, even to a buffer that is nearly full. The largest that is read fits. */
export const RECORD_ROOM = { sizeBytes: 34 * 1024 * 1024, fragments: MAX_FRAGMENTS / 4 };
/** The cells may all be in one row, and then have to be sorted one by one. */
const MAX_CELLS = 8_000_000;

let spare: WeakRef<SortBuffer> | undefined;

/** Fragments in input order, up to a fixed size. Encoders write at `length`, then call `commit`. */
export class SortBuffer {
  readonly bytes: Buffer;
  readonly words: DataView;
  length = 0;
  cells = 0;
  private fragments = 0;
  private readonly offsets = new Uint32Array(MAX_FRAGMENTS);

  private constructor(
    private readonly capacityBytes: number,
    private readonly maxFragments: number,
  ) {
    // The system gives memory only to the part that gets used.
    this.bytes = Buffer.allocUnsafeSlow(capacityBytes + RECORD_ROOM.sizeBytes);
    this.words = wordsOf(this.bytes);
  }

  /** An empty buffer, in the memory of the last one released if the collector has left it. */
  static take(
    capacityBytes: number,
    maxFragments = MAX_FRAGMENTS - RECORD_ROOM.fragments,
  ): SortBuffer {
    const buffer = spare?.deref();
    spare = undefined;
    if (buffer?.capacityBytes !== capacityBytes || buffer.maxFragments !== maxFragments) {
      return new SortBuffer(capacityBytes, maxFragments);
    }
    return buffer;
  }

  release(): void {
    this.clear();
    spare = new WeakRef(this);
  }

  get isFull(): boolean {
    const { length, fragments, cells } = this;
    return length >= this.capacityBytes || fragments >= this.maxFragments || cells >= MAX_CELLS;
  }

  /** Takes the fragments that have been written up to `end`. */
  commit(end: number, cells: number): void {
    for (; this.length < end; this.length += int32At(this.bytes, this.length)) {
      this.offsets[this.fragments++] = this.length;
    }
    this.cells += cells;
  }

  clear(): void {
    this.length = this.fragments = this.cells = 0;
  }

  /** Writes all cells in order. Of equal keys the last is kept; returns how many were not. */
  async sortInto(sink: RowSink, dictionary: Dictionary): Promise<number> {
    const { bytes } = this;
    const order = orderByRow(this, this.offsets.subarray(0, this.fragments));
    const joiner = new RowJoiner(dictionary, sink);
    const [a, b] = [new CellView(dictionary), new CellView(dictionary)];
    const latestFirst = (x: number, y: number): number =>
      a.read(bytes, x).compareTo(b.read(bytes, y)) || y - x;

    for (let from = this.passUnique(order, 0, sink); from < order.length;) {
      if (sink.needsDrain) await sink.drain();
      const to = this.endOfRow(order, from);
      if (to - from > 1) {
        joiner.begin(bytes, order[from]!);
        for (const at of this.cellsOf(order.subarray(from, to), a).sort(latestFirst)) {
          joiner.add(a.read(bytes, at));
          if (sink.needsDrain) await sink.drain();
        }
        joiner.end();
        from = to;
      }
      from = this.passUnique(order, from, sink);
    }
    return joiner.duplicates;
  }

  /** Passes on the fragments that are alone in their rows, until the sink is full. */
  private passUnique(order: Uint32Array, from: number, sink: RowSink): number {
    const { words } = this;
    let place = from;
    for (; place < order.length && !sink.needsDrain; place++) {
      const at = order[place]!;
      if (place + 1 < order.length && compareRows(words, at, words, order[place + 1]!) === 0) break;
      sink.add(this, at);
    }
    return place;
  }

  private endOfRow(order: Uint32Array, from: number): number {
    const { words } = this;
    let to = from + 1;
    while (to < order.length && compareRows(words, order[from]!, words, order[to]!) === 0) to++;
    return to;
  }

  private cellsOf(fragments: Uint32Array, cell: CellView): number[] {
    const { bytes } = this;
    const offsets: number[] = [];
    for (const start of fragments) {
      const end = start + int32At(bytes, start);
      for (let at = firstCellAt(bytes, start); at < end; at = cell.read(bytes, at).end) {
        offsets.push(at);
      }
    }
    return offsets;
  }
}
