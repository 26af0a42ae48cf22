import type { Cell, CellKey, CellType, Tag } from '../../lib/hfile';
import type { RowRange } from '../../lib/hfile/rewrite/split';

const TYPES_IN_ORDER = ['DeleteFamily', 'DeleteColumn', 'DeleteFamilyVersion', 'Delete', 'Put'];
const FAMILY = Buffer.from('cf');
const EMPTY = Buffer.alloc(0);
const NOW = 1_700_000_000_000n;

/** Repeatable whole numbers below a limit. */
export type Random = (limit: number) => number;

export function seeded(seed: number): Random {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}

export function randomBytes(random: Random, length: number): Buffer {
  return Buffer.from(Array.from({ length }, () => random(256)));
}

export function put(row: Buffer | string, fields: Partial<Cell> = {}): Cell {
  const key = {
    row: Buffer.from(row),
    family: FAMILY,
    qualifier: Buffer.from('q'),
    timestamp: NOW,
  };
  return { ...key, type: 'Put', value: Buffer.from('value'), tags: [], sequenceId: 0n, ...fields };
}

/** HBase's order, written apart from the library's. */
export function compareCells(a: CellKey, b: CellKey): number {
  return (
    a.row.compare(b.row) ||
    a.qualifier.compare(b.qualifier) ||
    Math.sign(Number(b.timestamp - a.timestamp)) ||
    TYPES_IN_ORDER.indexOf(a.type) - TYPES_IN_ORDER.indexOf(b.type)
  );
}

export function within<T extends CellKey>(
  cells: readonly T[],
  { startRow, endRow }: RowRange,
): T[] {
  return cells.filter(
    ({ row }) => row.compare(startRow) >= 0 && (endRow.length === 0 || row.compare(endRow) < 0),
  );
}

export function keyLine({ row, family, qualifier, timestamp, type }: CellKey): string {
  return [
    row.toString('hex'),
    family.toString('hex'),
    qualifier.toString('hex'),
    timestamp,
    type,
  ].join('/');
}

/** The form of HFileJudgeCells.java. Lines also compare much faster than buffers do. */
export function cellLines(cells: readonly Cell[]): string[] {
  return cells.map((cell) => {
    const tags = cell.tags.map(({ type, value }) => `${type}:${value.toString('hex')}`).join(',');
    return [keyLine(cell), cell.value.toString('hex'), tags, cell.sequenceId].join('/');
  });
}

/** Sorts before the sample's row of this number, and after all earlier ones. */
export function rowPrefix(rowNumber: number): Buffer {
  return Buffer.from(`r${String(rowNumber).padStart(5, '0')}`);
}

export interface SampleOptions {
  seed?: number;
  rows?: number;
  tags?: boolean;
  sequenceIds?: boolean;
  /** Gives the row a third of the way in this many columns. */
  wideRowCells?: number;
  /** Gives the row two thirds of the way in a value this large, half of it incompressible. */
  largeValueBytes?: number;
}

/** Sorted cells with binary rows of all lengths, versions, every kind of delete, and equal keys. */
export function sampleCells(options: SampleOptions = {}): Cell[] {
  const { seed = 1, rows = 300, wideRowCells = 0, largeValueBytes = 0 } = options;
  const random = seeded(seed);
  const cells: Cell[] = [];
  for (let i = 0; i < rows; i++) {
    const ending = Array.from(
      { length: random(50) === 0 ? 300 : random(5) },
      () => 128 + random(128),
    );
    const row = Buffer.concat([rowPrefix(i), Buffer.from(ending)]);
    const count = i === Math.floor(rows / 3) && wideRowCells ? wideRowCells : 1 + random(5);
    for (let j = 0; j < count; j++) cells.push(sampleCell(random, row, count, options));
    if (random(20) === 0) cells.push({ ...cells.at(-1)!, value: Buffer.from('same key') });
    if (largeValueBytes && i === Math.floor((2 * rows) / 3)) {
      const half = largeValueBytes / 2;
      cells.push(
        put(row, { value: Buffer.concat([randomBytes(random, half), Buffer.alloc(half)]) }),
      );
    }
  }
  return cells.sort(compareCells);
}

function sampleCell(random: Random, row: Buffer, columns: number, options: SampleOptions): Cell {
  const type = (random(8) === 0 ? TYPES_IN_ORDER[random(4)] : 'Put') as CellType;
  const named = !type.startsWith('DeleteFamily') && random(12) > 0;
  const timestamps = [NOW, NOW, NOW - BigInt(random(70_000)), BigInt(random(300)), 2n ** 62n];
  const values = [
    EMPTY,
    Buffer.from('repeated'),
    Buffer.from('repeated'),
    randomBytes(random, random(150)),
  ];
  const sequenceIds = [0n, BigInt(random(300)), 2n ** 60n + BigInt(random(9))];
  return put(row, {
    type,
    qualifier: named
      ? Buffer.from(`q${random(columns)}${'\xe9'.repeat(random(3))}`, 'latin1')
      : EMPTY,
    timestamp: timestamps[random(timestamps.length)],
    value: type === 'Put' ? values[random(values.length)] : EMPTY,
    tags: options.tags ? Array.from({ length: random(4) }, () => sampleTag(random)) : [],
    sequenceId: options.sequenceIds ? sequenceIds[random(3)] : 0n,
  });
}

/** More kinds than a block's tag dictionary holds, so that it has to evict. */
function sampleTag(random: Random): Tag {
  const kind = random(2) === 0 ? random(3) : random(400);
  return { type: 64 + (kind % 190), value: Buffer.from(kind === 0 ? '' : `tag ${kind}`) };
}
