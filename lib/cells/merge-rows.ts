import { int32At } from '../bytes/bytes';
import { Window } from '../bytes/window';
import { Heap } from '../heap';
import type { RowRange } from '../hfile/types';
import {
  CellView,
  compareRows,
  compareToRow,
  firstCellAt,
  ROW_AT,
  type Dictionary,
  type RowSink,
} from './fragment';
import { RowJoiner } from './row-joiner';

/** Stands on the fragment at `position`. */
class RunCursor extends Window {
  /** Within the fragment; 0 for its first cell. */
  private cellOffset = 0;
  private readonly current: CellView;

  constructor(
    readonly chunks: AsyncIterator<Buffer>,
    readonly rank: number,
    dictionary: Dictionary,
  ) {
    super();
    this.current = new CellView(dictionary);
  }

  get isReady(): boolean {
    const available = this.end - this.position;
    return available >= ROW_AT && available >= int32At(this.bytes, this.position);
  }

  /** False at the end of the run. */
  async fill(): Promise<boolean> {
    while (!this.isReady) {
      const next = await this.chunks.next();
      if (next.done) return false;
      this.append(next.value);
    }
    return true;
  }

  cell(): CellView {
    const { bytes, position, cellOffset } = this;
    return this.current.read(
      bytes,
      cellOffset ? position + cellOffset : firstCellAt(bytes, position),
    );
  }

  passCell({ end }: CellView): void {
    this.cellOffset = end - this.position;
    if (this.cellOffset === int32At(this.bytes, this.position)) this.passFragment();
  }

  passFragment(): void {
    this.position += int32At(this.bytes, this.position);
    this.cellOffset = 0;
  }
}

function compareCursorRows(a: RunCursor, b: RunCursor): number {
  return compareRows(a.words, a.position, b.words, b.position);
}

function compareCursors(a: RunCursor, b: RunCursor): number {
  return compareCursorRows(a, b) || a.cell().compareTo(b.cell()) || b.rank - a.rank;
}

/**
 * Merges the rows of a range. Of equal keys the one in the last run is kept; returns how many were
 * not. A row that only one run has passes through without a look at its cells.
 */
export async function mergeSortedRows(
  runs: AsyncIterable<Buffer>[],
  { startRow, endRow }: RowRange,
  dictionary: Dictionary,
  sink: RowSink,
): Promise<number> {
  const cursors = runs.map((run, i) => new RunCursor(run[Symbol.asyncIterator](), i, dictionary));
  const joiner = new RowJoiner(dictionary, sink);
  try {
    const reached = await Promise.all(cursors.map((cursor) => seek(cursor, startRow)));
    const heap = new Heap(
      cursors.filter((_, i) => reached[i]),
      compareCursors,
    );
    while (heap.top && mergeAtHand(heap, endRow, joiner, sink)) {
      if (sink.needsDrain) await sink.drain();
      if (await heap.top.fill()) heap.siftDown();
      else heap.removeTop();
    }
    joiner.end();
    return joiner.duplicates;
  } finally {
    // Not awaited, since after a failure some may be waiting for bytes.
    for (const { chunks } of cursors) chunks.return?.().catch(() => undefined);
  }
}

async function seek(cursor: RunCursor, row: Buffer): Promise<boolean> {
  while (cursor.isReady || (await cursor.fill())) {
    if (compareToRow(cursor.bytes, cursor.position, row) >= 0) return true;
    cursor.passFragment();
  }
  return false;
}

/** Goes on until it would have to wait, leaving the top unsettled. False at the end of the range. */
function mergeAtHand(
  heap: Heap<RunCursor>,
  endRow: Buffer,
  joiner: RowJoiner,
  sink: RowSink,
): boolean {
  for (; ; heap.siftDown()) {
    const top = heap.top!;
    const { bytes, position } = top;
    if (endRow.length > 0 && compareToRow(bytes, position, endRow) >= 0) return false;
    const isJoining = joiner.isOn(top.words, position);
    if (isJoining || heap.isTopTied(compareCursorRows)) {
      if (!isJoining) joiner.begin(bytes, position);
      const cell = top.cell();
      joiner.add(cell);
      top.passCell(cell);
    } else {
      joiner.end();
      sink.add(top, position);
      top.passFragment();
    }
    if (!top.isReady || sink.needsDrain) return true;
  }
}
