// Reads a columnar file, whose footer lists groups of rows, a batch of rows at a time. So memory
// does not grow with the size of a group. A position is the number of a row.
import { sum } from '../../lists';
import { shareEventLoop } from '../../pacing';
import { formatBytes } from '../../text';
import type { Field, Value } from '../../values/types';
import type { InputBytes } from '../types';
import { damaged, Refusal } from './damage';
import type { Rows, TypedFile } from './typed-reader';

const [FIRST_BATCH_ROWS, MAX_BATCH_ROWS] = [8, 4096];
const BATCH_BYTES = 4 * 1024 * 1024;
const MAX_BATCH_BYTES = 512 * 1024 * 1024;
/** About what a value takes in memory besides its bytes, and in a line of text. */
const [VALUE_BYTES, VALUE_TEXT_BYTES] = [32, 8];

/** What a batch holds so far. A few bytes of a file can stand for any number of values. */
export class BatchSize {
  sizeBytes = 0;

  /** To be called before the values are made. */
  add(values: number, sizeBytes = 0): void {
    if (!(values >= 0 && sizeBytes >= 0)) damaged('a length is negative');
    if ((this.sizeBytes += values * VALUE_BYTES + sizeBytes) <= MAX_BATCH_BYTES) return;
    const reason = `a few of its rows claim more than ${formatBytes(MAX_BATCH_BYTES)}`;
    throw new Refusal(
      reason,
      'If the file is not damaged, write it again without its largest values.',
    );
  }
}

export interface ColumnReader {
  /** The values of the next rows. */
  read(rows: number): Promise<Value[]>;
  /** Throws if values are left after the last row, where the format can tell. */
  finish?(): void;
}

export interface RowGroup {
  offset: number;
  rows: number;
  /** One reader for each of these fields. */
  open(wanted: number[], size: BatchSize): ColumnReader[] | Promise<ColumnReader[]>;
}

export function columnarFile(file: InputBytes, fields: Field[], all: RowGroup[]): TypedFile {
  const groups = all.filter(({ rows }) => rows !== 0);
  for (const [i, { offset, rows }] of groups.entries()) {
    const isInOrder = offset > (groups[i - 1]?.offset ?? 0) && offset < file.sizeBytes;
    if (!isInOrder || !Number.isSafeInteger(rows) || rows < 0) damaged('its list of rows is wrong');
  }
  const rowsOf = (some: RowGroup[]): number => sum(some, ({ rows }) => rows);
  return {
    fields,
    isEmpty: groups.length === 0,
    textBytes: Math.max(
      file.sizeBytes,
      Math.min(2 ** 52, rowsOf(groups) * fields.length * VALUE_TEXT_BYTES),
    ),
    divide(sliceBytes) {
      let last = groups[0]!.offset;
      return groups.flatMap(({ offset }) => (offset - last >= sliceBytes ? (last = offset) : []));
    },
    slice({ from, to = Infinity }, wanted) {
      const own = groups.filter(({ offset }) => offset >= from && offset < to);
      const start = rowsOf(groups.filter(({ offset }) => offset < from));
      async function* rows(): AsyncGenerator<Rows> {
        for (const group of own) yield* rowsIn(group, wanted, [...fields.keys()]);
      }
      return { start, end: start + rowsOf(own), rows };
    },
  };
}

/** The other fields are read only if a row has to be kept whole. */
async function* rowsIn(group: RowGroup, wanted: number[], all: number[]): AsyncGenerator<Rows> {
  let wholeBatches: AsyncGenerator<Batch, void> | undefined;
  let whole: Batch = { first: 0, count: 0, columns: [] };
  async function readWhole(row: number): Promise<Value[]> {
    wholeBatches ??= batchesOf(group, all);
    while (row >= whole.first + whole.count) whole = (await wholeBatches.next()).value!;
    return whole.columns.map((values) => values[row - whole.first]!);
  }
  for await (const { first, count, columns } of batchesOf(group, wanted)) {
    const atHand = (row: number): Value[] => columns.map((values) => values[row]!);
    yield {
      count,
      columns,
      whole: wanted.length === all.length ? atHand : (row) => readWhole(first + row),
    };
  }
}

interface Batch extends Pick<Rows, 'count' | 'columns'> {
  first: number;
}

async function* batchesOf(group: RowGroup, wanted: number[]): AsyncGenerator<Batch, void> {
  const size = new BatchSize();
  const readers = await group.open(wanted, size);
  for (let first = 0, most = FIRST_BATCH_ROWS; first < group.rows;) {
    const count = Math.min(most, group.rows - first);
    const columns: Value[][] = [];
    size.sizeBytes = 0;
    for (const [i, reader] of readers.entries()) columns[wanted[i]!] = await reader.read(count);
    yield { first, count, columns };
    first += count;
    most = Math.min(2 * count, MAX_BATCH_ROWS, Math.ceil((count * BATCH_BYTES) / size.sizeBytes));
    await shareEventLoop();
  }
  for (const reader of readers) reader.finish?.();
}
