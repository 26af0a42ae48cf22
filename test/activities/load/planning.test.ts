import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Region } from '../../../lib/hbase';
import type { QueuedFile, RowRange } from '../../../activities/journal';
import { planTasks } from '../../../activities/load/group-or-split/batching';
import { groupFiles } from '../../../activities/load/group-or-split/grouping';
import { splitKeysBetween } from '../../../activities/load/discover-queue/plan-table';

const SEEDED = { seed: 3, numRuns: 300 };
const RULES = { copy: false, blockingFiles: {} };

/** Few and short, so that rows often equal a boundary or are a prefix of one. */
const row = fc
  .array(fc.constantFrom('00', '2c', '7f', '80', 'ff'), { minLength: 1, maxLength: 3 })
  .map((bytes) => bytes.join(''));
const byBytes = (a: string, b: string) => Buffer.from(a, 'hex').compare(Buffer.from(b, 'hex'));
const holds = ({ startKey, endKey }: RowRange, key: string) =>
  byBytes(startKey, key) <= 0 && (endKey === '' || byBytes(key, endKey) < 0);

function regionsAt(splitKeys: string[]): Region[] {
  const keys = ['', ...splitKeys.toSorted(byBytes), ''];
  return keys.slice(1).map((endKey, i) => {
    return {
      name: `${i}`,
      encodedName: `${i}`,
      startKey: keys[i]!,
      endKey,
      server: `rs${i % 3}:1`,
    };
  });
}
const regions = fc.uniqueArray(row, { maxLength: 40 }).map(regionsAt);

/** A queued file, with the cells that it stands for. */
type ModelFile = QueuedFile & { cells: { id: string; row: string }[] };

function fileOf(family: string, sizeBytes: number, cells: ModelFile['cells']): ModelFile {
  const rows = cells.map((cell) => cell.row).sort(byBytes);
  return {
    path: '',
    family,
    sizeBytes,
    firstRow: rows[0]!,
    lastRow: rows.at(-1)!,
    inputs: [],
    cells,
  };
}

const queues = fc
  .array(
    fc.tuple(
      fc.constantFrom('a', 'b'),
      fc.integer({ min: 1, max: 2 ** 30 }),
      fc.array(row, { minLength: 1, maxLength: 6 }),
    ),
    { minLength: 1, maxLength: 40, size: 'max' },
  )
  .map((files) =>
    files.map(([family, size, rows], i) =>
      fileOf(
        family,
        size,
        rows.map((key, j) => ({ id: `${family}/${i}/${j}`, row: key })),
      ),
    ),
  );

function rewritten(files: QueuedFile[], range: RowRange): ModelFile[] {
  expect(new Set(files.map((file) => file.family)).size).toBe(1);
  const cells = (files as ModelFile[])
    .flatMap((file) => file.cells)
    .filter((c) => holds(range, c.row));
  return cells.length > 0 ? [fileOf(files[0]!.family, files[0]!.sizeBytes, cells)] : [];
}

test('rounds load every cell once into its region, within the cap, while the regions change', () => {
  const layouts = fc.array(regions, { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(queues, layouts, fc.integer({ min: 1, max: 8 }), (inputs, layouts, maxFiles) => {
      const loaded: string[] = [];
      let queue: QueuedFile[] = inputs;
      for (let round = 0; queue.length > 0; round++) {
        expect(round).toBeLessThan(12);
        const grouping = groupFiles(queue, layouts[round] ?? layouts.at(-1)!, maxFiles);
        const called = new Set<string>();
        queue = [...grouping.carried];
        for (const { task, summary } of planTasks(grouping, RULES)) {
          if (task.kind === 'split') {
            queue.push(
              ...task.cuts.flatMap(({ file, ranges }) =>
                ranges.flatMap((r) => rewritten([file], r)),
              ),
            );
          } else if (task.kind === 'merge') {
            queue.push(...task.merges.flatMap(({ files, range }) => rewritten(files, range)));
          }
          for (const { region, files } of task.kind === 'load' ? task.regions : []) {
            const cells = (files as ModelFile[]).flatMap((file) => file.cells);
            const perFamily = ['a', 'b'].map(
              (name) => files.filter((f) => f.family === name).length,
            );
            expect([region.server, called.has(region.name)]).toEqual([summary.server, false]);
            expect(cells.filter((cell) => !holds(region, cell.row))).toEqual([]);
            expect(Math.max(...perFamily)).toBeLessThanOrEqual(maxFiles);
            called.add(region.name);
            loaded.push(...cells.map((cell) => cell.id));
          }
        }
      }
      expect(loaded.sort()).toEqual(inputs.flatMap((file) => file.cells.map((c) => c.id)).sort());
    }),
    SEEDED,
  );
});

test('a region that is not open keeps its files queued, and holds up no other', () => {
  const [closed, open] = regionsAt(['80']);
  const queue = ['00', 'ff'].map((key) => fileOf('a', 1, [{ id: key, row: key }]));
  expect(groupFiles(queue, [{ ...closed!, server: undefined }, open!], 32)).toMatchObject({
    carried: [queue[0]],
    loads: [{ region: open, files: [queue[1]] }],
  });
});

test('of a file that is queued in part, only that part is cut, wherever the regions now end', () => {
  const file = {
    ...fileOf(
      'a',
      1,
      ['00', 'ff'].map((key) => ({ id: key, row: key })),
    ),
  };
  fc.assert(
    fc.property(regions, row, row, row, (layout, startKey, endKey, probe) => {
      fc.pre(byBytes(startKey, endKey) < 0 && byBytes(probe, 'ff') <= 0);
      const part = { startKey, endKey };
      const { cuts, loads } = groupFiles([{ ...file, part }], layout, 32);
      const covering = cuts.flatMap(({ ranges }) => ranges.filter((range) => holds(range, probe)));
      expect([covering.length, loads]).toEqual([holds(part, probe) ? 1 : 0, []]);
    }),
    SEEDED,
  );
});

test('the regions of one large file are shared among several tasks', () => {
  const keys = Array.from({ length: 63 }, (_, i) => (i + 16).toString(16));
  const file = fileOf(
    'a',
    2 ** 30,
    ['00', 'ff'].map((key) => ({ id: key, row: key })),
  );
  const tasks = planTasks(groupFiles([file], regionsAt(keys), 32), RULES);
  expect(tasks.length).toBeGreaterThanOrEqual(4);
  expect(tasks.reduce((sum, { summary }) => sum + summary.regions, 0)).toBe(64);
});

test('a plan does not grow with the product of files and regions', () => {
  const keys = Array.from({ length: 999 }, (_, i) => (0x1000 + i).toString(16));
  const ends = ['00', 'ff'].map((key) => ({ id: key, row: key }));
  const queue = Array.from({ length: 2000 }, () => fileOf('a', 1000, ends));

  const { merges, carried, cuts } = groupFiles(queue, regionsAt(keys), 32);

  const merged = merges.flatMap(({ files }) => files);
  expect(new Set([...merged, ...carried]).size).toBe(2000);
  expect([merged.length + carried.length, merges.length + carried.length, cuts]).toEqual([
    2000,
    32,
    [],
  ]);
  expect(new Set(merges.flatMap(({ range }) => [range.startKey, range.endKey]))).toEqual(
    new Set(['']),
  );
});

test("a new table's split points cut no file, and part every two files that they can", () => {
  fc.assert(
    fc.property(queues, (files) => {
      const keys = splitKeysBetween(files);
      const cuts = (key: string) =>
        files.some(
          ({ firstRow, lastRow }) => byBytes(firstRow, key) < 0 && byBytes(key, lastRow) <= 0,
        );
      const starts = [...new Set(files.map((file) => file.firstRow))].sort(byBytes);
      expect(keys).toEqual(starts.slice(1).filter((key) => !cuts(key)));
    }),
    SEEDED,
  );
});
