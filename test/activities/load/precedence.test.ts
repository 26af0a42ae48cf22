import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { groupFiles, limitCalls } from '../../../activities/load/group-or-split/grouping';
import { deadlineMs } from '../../../activities/load/try-atomic-region-load/load-call';
import { hbaseBulkLoad } from '../../../workflows';
import { Model } from '../../model/cluster';
import { useWorker } from '../../model/temporal';
import { readCells, writeHFile } from '../../support/hfile-memory';
import { rowKey } from '../../support/java-tool';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));

const SEED = 12;
const keys = fc.uniqueArray(fc.tuple(fc.nat(11), fc.nat(2)), {
  minLength: 1,
  maxLength: 8,
  selector: String,
});
const keyOf = (cell) => `${cell.row}/${cell.timestamp}`;

test(`from seed ${SEED}, one store file holds all cells with one key, the highest sequence id first`, () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(keys, { minLength: 2, maxLength: 7 }),
      fc.uniqueArray(fc.integer({ min: 1, max: 11 }), { maxLength: 3 }),
      fc.integer({ min: 1, max: 4 }),
      async (files, splits, maxFiles) => {
        const model = new Model({
          'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily': `${maxFiles}`,
        });
        model.hbase.createTable('t', [{ name: 'a', settings: {} }], splits.map(rowKey).sort());
        const expected = new Map<string, string[]>();
        for (const [index, pairs] of files.entries()) {
          // Neither the order of the names nor that of the digits is that of the numbers.
          const sequenceId = 8 + index;
          const cells = pairs
            .toSorted(([r1, t1], [r2, t2]) => r1 - r2 || t2 - t1)
            .map(([row, timestamp]) => ({
              ...{
                row: Buffer.from(rowKey(row), 'hex'),
                family: Buffer.from('a'),
                qualifier: Buffer.of(),
              },
              ...{ timestamp: BigInt(timestamp), value: Buffer.from(`${sequenceId}`) },
            }));
          model.hdfs.writeFile(
            `/in/a/${(index * 3) % 7}_SeqId_${sequenceId}_`,
            await writeHFile(cells),
            0o644,
          );
          for (const cell of cells)
            expected.set(keyOf(cell), [`${sequenceId}`, ...(expected.get(keyOf(cell)) ?? [])]);
        }
        useWorker({ activities: model.activities(), wire: (_name, run) => run() });

        await hbaseBulkLoad({ source: '/in', table: 't', failWhenStuck: true });

        const stored = [];
        for (const bytes of model.hbase.committed) {
          const values = new Map<string, string[]>();
          for (const cell of await readCells(bytes))
            values.set(keyOf(cell), [...(values.get(keyOf(cell)) ?? []), `${cell.value}`]);
          stored.push(...values);
        }
        expect(stored.sort()).toEqual([...expected].sort());
      },
    ),
    { seed: SEED, numRuns: 60 },
  ));

const file = (sizeBytes: number, more = {}) => ({
  family: 'a',
  firstRow: '01',
  lastRow: '02',
  sizeBytes,
  ...more,
});

test("a call's deadline grows with its bytes, and after each call that outlasted it", () => {
  const deadlines = [0, 1, 2, 3, 4].map((slowCalls) =>
    deadlineMs([file(0, { slowCalls }), file(0)], 700),
  );

  expect(deadlines.map((ms) => ms / 60_000)).toEqual([1, 4, 16, 64, 64]);
  expect(deadlineMs([file(1e9)], 120_000)).toBe(220_000);
});

test('a call that copies takes files up to a size, and always one', () => {
  const region = { name: 'r', encodedName: 'r', startKey: '', endKey: '', server: 's' };
  const sizesOf = (...sizes: number[]) => {
    const { loads, carried } = limitCalls(
      groupFiles(
        sizes.map((size) => file(size)),
        [region],
        32,
      ),
      10,
    );
    return [loads[0].files, carried].map((files) => files.map(({ sizeBytes }) => sizeBytes));
  };

  expect(sizesOf(4, 6, 1)).toEqual([[4, 6], [1]]);
  expect(sizesOf(11, 1)).toEqual([[11], [1]]);
});
