// An operator or an application changes the table between a load's calls and its receipt.
import { expect, test, vi } from 'vitest';
import { BulkLoadError } from '../../../lib/errors';
import { rowKey, TIMESTAMP } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

const lostPaths = (error: Error) =>
  [...error.message.matchAll(/^ {2}- (\S+), up to/gm)].map(([, path]) => path).sort();

test('a snapshot restored half-way fails the load, which names what is gone', async () => {
  const { target, written } = await tables.prepareAligned();
  const { table } = target;
  // The restored table has cells in every store, with the load's own timestamp.
  await tables.write(`${target.source}-0`, {
    'a/old': { rows: [0, 400], qualifierPrefix: 'old' },
    'b/old': { rows: [0, 400], qualifierPrefix: 'old' },
  });
  await loads.client.load({ table, source: `${target.source}-0` });
  await tables.java.operate(table, { action: 'snapshot' });
  const regions = await tables.java.regions(table);
  loads.before('tryAtomicRegionLoad', async () =>
    loads.before('tryAtomicRegionLoad', () =>
      tables.java.operate(table, { action: 'restoreSnapshot' }),
    ),
  );

  const error = await failureOf(loads.client.load({ ...target, concurrency: 1 }));

  const names = (list) => list.map((region) => region.encodedName);
  expect(names(await tables.java.regions(table))).toEqual(names(regions));
  const early = regions.flatMap(({ server }, i) => (server === regions[0].server ? [100 * i] : []));
  expect(error.code).toBe('TableReplaced');
  expect(lostPaths(error)).toEqual(['a', 'b'].flatMap((f) => early.map((from) => `${f}/${from}`)));
  expect(error.message).not.toMatch(/Truncate it/);
  expect((await tables.java.digestScan(table)).cells).toBe(2 * written.cells - 800 * early.length);
  expect((await failureOf(loads.client.load(target))).message).toBe(error.message);
});

test.each([
  ['a truncated region', [{ action: 'truncateRegion', row: rowKey(300) }], ['a/300', 'b/300']],
  ['a dropped family', [{ action: 'dropFamily', family: 'b' }], ['b/0', 'b/100', 'b/200', 'b/300']],
  [
    'a family that was dropped and added again',
    [
      { action: 'dropFamily', family: 'b' },
      { action: 'addFamily', family: 'b' },
    ],
    ['b/0', 'b/100', 'b/200', 'b/300'],
  ],
])('%s fails the load', async (_, operations, paths) => {
  const { target } = await tables.prepareAligned();
  loads.before('writeReceipt', () => tables.java.operate(target.table, ...operations));

  const error = await failureOf(loads.client.load(target));

  expect([error.code, lostPaths(error)]).toEqual(['TableReplaced', paths]);
});

async function prepareMarkers() {
  const target = await tables.create();
  await tables.write(`${target.source}-0`, { 'a/old': { rows: [0, 100] } });
  await loads.client.load({ ...target, source: `${target.source}-0` });
  await tables.writeCells(
    `${target.source}/a/deletes`,
    [10, 90].map((row) => ({ row, type: 'DeleteFamily' })),
  );
  return target;
}

test('a load of delete markers succeeds, although a split and a compaction have dropped them', async () => {
  const target = await prepareMarkers();
  loads.before('writeReceipt', async () => {
    await tables.java.splitRegion(target.table, rowKey(50));
    await tables.java.majorCompact(target.table);
  });

  const { outcome, notices } = await loads.client.load(target);

  expect(outcome).toBe('loaded');
  expect(notices).not.toContainEqual(expect.stringContaining('could not be read back'));
  expect((await tables.java.digestStoreFiles(target.table)).cells).toBe(98 * 4);
});

test('a restore that brings back deleted rows fails the load of their markers', async () => {
  const target = await prepareMarkers();
  await tables.java.operate(target.table, { action: 'snapshot' });
  loads.before('writeReceipt', () =>
    tables.java.operate(target.table, { action: 'restoreSnapshot' }),
  );

  expect(lostPaths(await failureOf(loads.client.load(target)))).toEqual(['a/deletes']);
});

test('a truncation is noticed although the only file ends in a delete marker', async () => {
  const target = await tables.create();
  await tables.writeCells(`${target.source}/a/changes`, [
    { row: 1 },
    { row: 2, type: 'DeleteFamily' },
  ]);
  loads.before('writeReceipt', () => tables.java.truncateTable(target.table));

  expect(lostPaths(await failureOf(loads.client.load(target)))).toEqual(['a/changes']);
});

test("a last cell that the load's own marker has deleted is no loss", async () => {
  const target = await tables.create();
  await tables.writeCells(`${target.source}/a/puts`, [{ row: 1 }, { row: 2 }]);
  await tables.writeCells(`${target.source}/a/deletes`, [{ row: 2, type: 'DeleteColumn' }]);
  loads.before('writeReceipt', () => tables.java.majorCompact(target.table));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringContaining('took 1 file whose last cell could not'));
});

test('a failed load keeps the input that it cut, and verify repeats its failure', async () => {
  const target = await tables.create([50]);
  await tables.write(target.source, { 'a/all': { rows: [0, 100] } });
  const input = await tables.java.readFile(`${target.source}/a/all`);
  loads.before('writeReceipt', () => tables.java.truncateTable(target.table));
  const handle = await loads.client.start(target);

  const { message } = await failureOf(handle.result());
  await failureOf(loads.client.load(target));

  const [, dir] = /are kept below (\S+),/.exec(message);
  const kept = (await tables.filesIn(dir)).find((path) => /^claim-.*\/0$/.test(path));
  expect((await tables.java.readFile(`${dir}/${kept}`)).equals(input)).toBe(true);
  expect((await failureOf(loads.client.verify(handle.id))).code).toBe('TableReplaced');
});

test("an application's deletes and newer versions are no loss, also in a region that has moved", async () => {
  const target = await tables.create([100]);
  const { table } = target;
  await tables.write(target.source, { 'a/0': { rows: [0, 100] }, 'a/100': { rows: [100, 200] } });
  loads.before('writeReceipt', async () => {
    const newer = { rows: [rowKey(99)], family: 'a', qualifier: 'q3', timestamp: TIMESTAMP + 1 };
    await tables.java.operate(table, { action: 'put', ...newer, value: 'newer' });
    await tables.java.majorCompact(table);
    await tables.java.deleteRow(table, rowKey(199));
    await tables.java.moveRegion(table, rowKey(199));
  });

  expect((await loads.client.load(target)).outcome).toBe('loaded');
});

test('regions that have stayed open are not read, and unreadable ones are reported', async () => {
  const { target } = await tables.prepareAligned();
  const denied = new BulkLoadError('PermissionDenied', { subject: 'test', reason: 'denied' });
  const reads = vi.spyOn(loads.hbase, 'hasCell').mockRejectedValue(denied);
  loads.before('writeReceipt', () => tables.java.moveRegion(target.table, rowKey(0)));

  const { notices } = await loads.client.load(target);

  expect(reads.mock.calls.map(([, cell]) => cell.row)).toEqual([rowKey(99), rowKey(99)]);
  expect(notices).toContainEqual(
    expect.stringMatching(/took 2 files .* would not have been noticed/),
  );
});

test('a cell past its own TTL is not taken for a loss', async () => {
  const target = await tables.create();
  const ttl = { type: 8, value: Buffer.from('00000000000003e8', 'hex') };
  await tables.writeCells(`${target.source}/a/part`, [{ row: 1 }, { row: 2, tags: [ttl] }]);
  loads.before('writeReceipt', () => tables.java.moveRegion(target.table, rowKey(0)));

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringMatching(/took 1 file .* may have expired/));
  expect((await loads.client.load(target)).outcome).toBe('already-loaded');
});

test('a repeat says that it has verified nothing now, and how many samples are gone', async () => {
  const { target } = await tables.prepareAligned();
  const { finishedAt } = await loads.client.load({ ...target, verify: true });
  await tables.java.deleteRow(target.table, rowKey(99));

  const { notices } = await loads.client.load({ ...target, verify: true });

  expect(notices).toEqual([
    expect.stringContaining('Of the 8 sample cells of the earlier load, 2 cannot be read now'),
    expect.stringContaining(`finished at ${finishedAt}, and not again now`),
  ]);
});
