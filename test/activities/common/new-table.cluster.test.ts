import { expect, test } from 'vitest';
import { openHFile } from '../../support/hfile-memory';
import { prepareSample } from '../../support/imports';
import { rowKey } from '../../support/java-tool';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

const WISHES = {
  createTable: true,
  compression: 'gz',
  blockEncoding: 'fast_diff',
  bloom: 'rowcol',
  versions: 3,
  ttlSeconds: 2_000_000_000,
};
const AS_WISHED = { compression: 'GZ', encoding: 'FAST_DIFF', bloom: 'ROWCOL', maxVersions: 3 };

test('an import creates the namespace, and the table as it is asked to', async () => {
  const target = tables.name();
  const table = `ns${target.table}:events`;
  const { request, written } = await prepareSample(tables, 2000, 'in.tsv', { ...target, table });

  const { notices } = await loads.client.import({
    ...request,
    ...WISHES,
    cluster: 'default',
    regions: 5,
  });

  expect(notices).toContain(`Created the namespace ns${target.table}.`);
  const { families, splitKeys } = await tables.java.describeTable(table);
  expect(families).toMatchObject([AS_WISHED, AS_WISHED]);
  const firstRows = splitKeys.map((key) =>
    Array.from({ length: 2000 }, (_, i) => rowKey(i)).findIndex((row) => row >= key),
  );
  expect(firstRows.map((row) => Math.round(row / 400))).toEqual([1, 2, 3, 4]);
  const [{ settings }] = await loads.hbase.families(table, new AbortController().signal);
  expect(settings.TTL).toBe('2000000000');
  const [{ path }] = await tables.java.storeFiles(table);
  const { info } = await openHFile(await tables.java.readFile(path, { user: 'hdfs' }));
  expect(info).toMatchObject({
    compression: 'GZ',
    encoding: 'FAST_DIFF',
    bloom: { type: 'ROWCOL' },
  });
  await tables.expectHolds(table, written);
});

test('a load creates the table with given split keys, and leaves one that exists as it is', async () => {
  const { table, source } = tables.name();
  const written = await tables.write(source, { 'a/1': { rows: [0, 100] } });
  const splitKey = ['\\xFF', `${Buffer.from(rowKey(50), 'hex')}`];

  await loads.client.load({ source, table, ...WISHES, splitKey });
  await tables.write(`${source}-more`, { 'a/1': { rows: [100, 101] } });
  const again = await loads.client.plan({
    source: `${source}-more`,
    table,
    ...WISHES,
    versions: 9,
  });

  expect(await tables.java.describeTable(table)).toMatchObject({
    families: [AS_WISHED],
    splitKeys: [rowKey(50), 'ff'],
  });
  expect(again.notices).toContain(
    `Table ${table} exists and stays as it is, without VERSIONS => 9.`,
  );
  await tables.expectHolds(table, written);
});

test('a load divides its files among a number of regions', async () => {
  const { table, source } = tables.name();
  const files = [0, 1, 2, 3, 4, 5].map((n) => [`a/${n}`, { rows: [100 * n, 100 * (n + 1)] }]);
  const written = await tables.write(source, Object.fromEntries(files));

  await loads.client.load({ source, table, createTable: true, regions: 3 });

  expect((await tables.java.describeTable(table)).splitKeys).toEqual([rowKey(200), rowKey(400)]);
  await tables.expectHolds(table, written);
});
