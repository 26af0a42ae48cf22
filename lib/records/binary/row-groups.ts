// Reads a columnar file, whose footer lists groups of rows, a batch of rows at a time. So memory
// does not grow with the size of a group. A position is the number of a row.
import { sum } from '../../lists';
import { shareEventLoop } from '../../pacing';
import type { Field, Value } from '../../values/types';
import type { InputBytes } from '../types';
import { BATCH_BYTES, Budget, OversizedBatch } from './budget';
import { valueAt, type Column } from './column';
import { damaged } from './damage';
import type { Rows, TypedFile } from './typed-reader';

const FIRST_BATCH_ROWS = 8;
/** The most rows of a batch. After one that is too large, the group is read again with the next. */
const BATCH_ROWS = [2048, 32, 1];
/** About what a value takes in a line of text. */
const VALUE_TEXT_BYTES = 8;

export interface ColumnReader {
  /** The most rows that the next `read` may ask for, if there is such a limit. At least one. */
  reach?(): Promise<number>;
  /** The values of the next rows. */
  read(rows: number): Column | Promise<Column>;
  /** Throws if values are left after the last row, where the format can tell. */
  finish?(): void;
}

export interface RowGroup {
  offset: number;
  rows: number;
  /** Its size without compression, where the format can tell. */
  unpackedBytes?: number;
  /** One reader for each of these fields. */
  open(wanted: number[], budget: Budget): ColumnReader[] | Promise<ColumnReader[]>;
}

export function columnarFile(file: InputBytes, fields: Field[], all: RowGroup[]): TypedFile {
  const groups = all.filter(({ rows }) => rows !== 0);
  for (const [i, { offset, rows }] of groups.entries()) {
    const isInOrder = offset > (groups[i - 1]?.offset ?? 0) && offset < file.sizeBytes;
    if (!isInOrder || !Number.isSafeInteger(rows) || rows < 0) damaged('its list of rows is wrong');
  }
  const rowsOf = (some: RowGroup[]): number => sum(some, ({ rows }) => rows);
  const estimates = [
    file.sizeBytes,
    sum(groups, ({ unpackedBytes = 0 }) => unpackedBytes) || 0,
    rowsOf(groups) * fields.length * VALUE_TEXT_BYTES,
  ];
  return {
    fields,
    isEmpty: groups.length === 0,
    textBytes: Math.ceil(Math.min(2 ** 52, Math.max(...estimates))),
    divide(sliceBytes) {
      let last = groups[0]!.offset;
      // Only a single group may exceed the size: two of nearly that size would hold up the rest.
      const endOf = (i: number): number => groups[i + 1]?.offset ?? file.sizeBytes;
      return groups.flatMap(({ offset }, i) =>
        i > 0 && endOf(i) - last > sliceBytes ? (last = offset) : [],
      );
    },
    slice({ from, to = Infinity }, wanted) {
      const own = groups.filter(({ offset }) => offset >= from && offset < to);
      const start = rowsOf(groups.filter(({ offset }) => offset < from));
      async function* rows(): AsyncGenerator<Rows> {
        for (const group of own) yield* rowsIn(group, wanted, [...fields.keys()]);
      }
      const describe = (record: number): string => `record ${start + record}`;
      return { start, end: start + rowsOf(own), rows, describe };
    },
  };
}

interface Batch extends Pick<Rows, 'count' | 'columns'> {
  first: number;
}

/** The other fields are read only if a row has to be kept whole. */
async function* rowsIn(group: RowGroup, wanted: number[], all: number[]): AsyncGenerator<Rows> {
  let wholeBatches: AsyncGenerator<Batch, void> | undefined;
  let whole: Batch = { first: 0, count: 0, columns: [] };
  async function readWhole(row: number): Promise<Value[]> {
    wholeBatches ??= batchesOf(group, all);
    while (row >= whole.first + whole.count) whole = (await wholeBatches.next()).value!;
    return whole.columns.map((column) => valueAt(column, row - whole.first));
  }
  for await (const { first, count, columns } of batchesOf(group, wanted)) {
    const atHand = (row: number): Value[] => columns.map((column) => valueAt(column, row));
    yield {
      count,
      columns,
      whole: wanted.length === all.length ? atHand : (row) => readWhole(first + row),
    };
  }
}

async function* batchesOf(group: RowGroup, wanted: number[]): AsyncGenerator<Batch, void> {
  let given = 0;
  for (const mostRows of BATCH_ROWS) {
    try {
      for await (const batch of batchesFrom(group, wanted, given, mostRows)) {
        yield batch;
        given += batch.count;
      }
      return;
    } catch (error) {
      if (!(error instanceof OversizedBatch) || mostRows === 1) throw error;
    }
  }
}

/** The rows before `start` are decoded and dropped. */
async function* batchesFrom(
  group: RowGroup,
  wanted: number[],
  start: number,
  mostRows: number,
): AsyncGenerator<Batch, void> {
  const budget = new Budget();
  const readers = await group.open(wanted, budget);
  for (let first = 0, aim = FIRST_BATCH_ROWS; first < group.rows;) {
    let count = Math.min(aim, mostRows, (first < start ? start : group.rows) - first);
    for (const reader of readers) if (reader.reach) count = Math.min(count, await reader.reach());
    const columns: Column[] = [];
    budget.batchBytes = 0;
    for (const [i, reader] of readers.entries()) columns[wanted[i]!] = await reader.read(count);
    if (first >= start) yield { first, count, columns };
    first += count;
    aim = Math.min(2 * aim, mostRows, Math.ceil((count * BATCH_BYTES) / budget.batchBytes));
    await shareEventLoop();
  }
  for (const reader of readers) reader.finish?.();
}
