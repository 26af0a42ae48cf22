// The values of one field in a batch of rows. Strings stay in the page that they were read from,
// so that a mapping which only copies them makes no object for any.
import { wordsOf } from '../../bytes/words';
import type { ByteString } from '../../values/byte-string';
import type { Value } from '../../values/types';

export type Column = Value[] | Spans;

/** Bytes that hold many values. */
export class Page {
  readonly words: DataView;
  private text: ByteString | undefined;

  constructor(readonly bytes: Buffer) {
    this.words = wordsOf(bytes);
  }

  slice(start: number, end: number): ByteString {
    return (this.text ??= this.bytes.toString('latin1')).slice(start, end);
  }
}

/** Strings or binary values. NULL has the length -1. */
export class Spans {
  constructor(
    readonly page: Page,
    readonly starts: Int32Array,
    readonly lengths: Int32Array,
  ) {}

  /** Values that follow each other from `start` on. The caller has checked that they fit. */
  static inRow(page: Page, start: number, lengths: ArrayLike<number>): Spans {
    const starts = new Int32Array(lengths.length);
    for (let i = 0, at = start; i < starts.length; at += lengths[i++]!) starts[i] = at;
    return new Spans(page, starts, new Int32Array(lengths));
  }

  get length(): number {
    return this.starts.length;
  }

  value(row: number): ByteString | null {
    const start = this.starts[row]!;
    const length = this.lengths[row]!;
    return length < 0 ? null : this.page.slice(start, start + length);
  }
}

export function valueAt(column: Column, row: number): Value {
  return Array.isArray(column) ? column[row]! : column.value(row);
}

export function valuesOf(column: Column): Value[] {
  return Array.isArray(column) ? column : listOf(column.length, (row) => column.value(row));
}

/** Several times as fast as `Array.from`. */
export function listOf<T>(count: number, make: (index: number) => T): T[] {
  const list = new Array<T>(count);
  for (let i = 0; i < count; i++) list[i] = make(i);
  return list;
}

/** The values at these indexes, which the caller has checked. -1 gives NULL. */
export function pick(column: Column, indexes: ArrayLike<number>): Column {
  const count = indexes.length;
  if (Array.isArray(column)) {
    return listOf(count, (i) => (indexes[i]! < 0 ? null : column[indexes[i]!]!));
  }
  const picked = new Spans(column.page, new Int32Array(count), new Int32Array(count));
  for (let i = 0; i < count; i++) {
    const index = indexes[i]!;
    picked.starts[i] = index < 0 ? 0 : column.starts[index]!;
    picked.lengths[i] = index < 0 ? -1 : column.lengths[index]!;
  }
  return picked;
}

/** Files store only the values that are present, and a level for every row. */
export function countPresent(levels: ArrayLike<number>, present: number): number {
  let count = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] === present) count++;
  return count;
}

export function withNulls(stored: Column, levels: ArrayLike<number>, present: number): Column {
  if (stored.length === levels.length) return stored;
  const indexes = new Int32Array(levels.length);
  for (let i = 0, at = 0; i < levels.length; i++) indexes[i] = levels[i] === present ? at++ : -1;
  return pick(stored, indexes);
}
