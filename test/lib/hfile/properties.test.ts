import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Cell } from '../../../lib/hfile';
import { cell, format, range, RUNS, sortedCells, splitRows } from '../../support/hfile-arbitraries';
import { cellLines, compareCells, within } from '../../support/hfile-cells';
import {
  cutHFile,
  mergeInMemory,
  openHFile,
  rangesAt,
  readCells,
  writeHFile,
} from '../../support/hfile-memory';

async function expectHolds(file: Buffer | undefined, cells: Cell[]) {
  expect(file !== undefined).toBe(cells.length > 0);
  if (!file) return;
  const reader = await openHFile(file);
  const { firstKey, lastKey, timeRange } = reader.info;
  expect(cellLines(await readCells(file))).toEqual(cellLines(cells));
  expect(await reader.verify({ cells: true })).toMatchObject({ cells: cells.length });
  expect(cells[0]).toMatchObject(firstKey!);
  expect(cells.at(-1)).toMatchObject(lastKey!);
  const { min, max } = timeRange!;
  expect(cells.filter(({ timestamp }) => timestamp < min || timestamp > max)).toEqual([]);
}

async function expectCut(file: Buffer, cells: Cell[], rows: Buffer[]) {
  const ranges = rangesAt(rows);
  const pieces = (await cutHFile(file, ranges)).map((piece, i) => ({
    file: piece?.bytes,
    cells: within(cells, ranges[i]!),
  }));
  for (const piece of pieces) await expectHolds(piece.file, piece.cells);
  return pieces;
}

test('the cells written are the cells read, in whole and by range', () =>
  fc.assert(
    fc.asyncProperty(sortedCells(80), format, range, async (cells, format, range) => {
      const file = await writeHFile(cells, format);
      expect((await openHFile(file)).info.cellCount).toBe(cells.length);
      if (cells.length > 0) await expectHolds(file, cells);
      expect(cellLines(await readCells(file, range))).toEqual(cellLines(within(cells, range)));
    }),
    RUNS,
  ));

test('each piece holds the cells of its range, also when a piece is cut again', () =>
  fc.assert(
    fc.asyncProperty(
      sortedCells(80),
      format,
      splitRows,
      splitRows,
      async (cells, format, rows, laterRows) => {
        const pieces = await expectCut(await writeHFile(cells, format), cells, rows);
        const largest = pieces.reduce((a, b) => (b.cells.length > a.cells.length ? b : a));
        if (largest.file) await expectCut(largest.file, largest.cells, laterRows);
      },
    ),
    RUNS,
  ));

test('cutting only some ranges gives the same cells for those', () =>
  fc.assert(
    fc.asyncProperty(sortedCells(80), format, splitRows, async (cells, format, rows) => {
      const ranges = rangesAt(rows).filter((_, i) => i % 2 === 1);
      const pieces = await cutHFile(await writeHFile(cells, format), ranges);
      expect(pieces).toHaveLength(ranges.length);
      for (const [i, piece] of pieces.entries()) {
        await expectHolds(piece?.bytes, within(cells, ranges[i]!));
      }
    }),
    RUNS,
  ));

test('a merge holds every cell of its range, and of equal keys the smallest file leads', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.record({ cells: sortedCells(25), format }), { maxLength: 5 }),
      range,
      async (parts, range) => {
        const fileInfo = new Map([['BULKLOAD_TIMESTAMP', Buffer.alloc(8)]]);
        const inputs = await Promise.all(
          // Every input also gets the keys of the first, with a value that tells them apart.
          parts.map(async (part, i) => {
            const shared = parts[0]!.cells.map((cell) => ({ ...cell, value: Buffer.of(i) }));
            const cells = [...part.cells, ...shared].sort(compareCells);
            return { cells, file: await writeHFile(cells, { ...part.format, fileInfo }) };
          }),
        );
        const expected = inputs
          .toReversed()
          .sort((a, b) => a.file.length - b.file.length)
          .flatMap(({ cells }) => within(cells, range))
          .sort(compareCells);
        const files = inputs.map(({ file }) => file);
        await expectHolds(await mergeInMemory(files, range), expected);
      },
    ),
    RUNS,
  ));

test('the writer accepts two cells exactly if they are in order', () =>
  fc.assert(
    fc.asyncProperty(cell, cell, fc.nat(2), async (first, other, sharedFields) => {
      const second = {
        ...other,
        ...(sharedFields > 0 && { row: first.row }),
        ...(sharedFields > 1 && other.qualifier.length > 0 && { qualifier: first.qualifier }),
      };
      const outcome = await writeHFile([first, second]).then(
        () => 'written',
        (error) => error.code,
      );
      expect(outcome).toBe(compareCells(first, second) > 0 ? 'CellsOutOfOrder' : 'written');
    }),
    RUNS,
  ));
