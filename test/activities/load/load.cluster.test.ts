import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { FileSystems } from '../../../lib/fs';
import { loadSettings } from '../../../lib/settings';
import { addDigests, rowKey } from '../../support/java-tool';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

/** The sandbox's other versions would need Hadoop's native library for the rest. */
function serverCodecs() {
  const { hbase = '2.6.4' } = tables.sandbox.mode;
  if (/^(2\.4|3\.0)\./.test(hbase)) return ['NONE', 'GZ'];
  return ['NONE', 'GZ', 'SNAPPY', 'LZ4', ...(hbase === '2.6.4' ? ['ZSTD'] : [])];
}

test('aligned and crossing files of several families load exactly, and leave only the journal', async () => {
  const { java } = tables;
  const target = await tables.create([1000, 2000, 3000], ['a', 'b']);
  const written = await tables.write(target.source, {
    'a/first': { rows: [0, 1000] },
    'a/rest': { rows: [1000, 4000], compression: 'GZ', tags: true },
    'b/all': { rows: [0, 4000], blockSize: 4096, bloom: 'ROWCOL' },
    'b/empty': { rows: [] },
  });
  await java.writeFile(`${target.source}/_SUCCESS`, '');
  await java.writeFile(`${target.source}/a/.first.crc`, 'crc');

  const handle = await loads.client.start(target);
  const result = await handle.result();

  await tables.expectHolds(target.table, written);
  expect(await java.digestReverseScan(target.table)).toEqual(written);
  expect(await java.digestGets(target.table)).toEqual(written);
  expect(result).toMatchObject({
    outcome: 'loaded',
    user: 'loader',
    totals: { files: 3, cells: written.cells, split: 2, skipped: 3, copied: 0, merged: 0 },
    notices: [],
    filesOmitted: 0,
  });
  expect(
    Object.fromEntries(result.files.map((f) => [f.path, [f.outcome, f.pieces ?? f.reason]])),
  ).toEqual({
    'a/first': ['loaded', 1],
    'a/rest': ['split', 3],
    'b/all': ['split', 4],
    'b/empty': ['skipped', 'an HFile without cells'],
    _SUCCESS: ['skipped', 'a marker or checksum file'],
    'a/.first.crc': ['skipped', 'a marker or checksum file'],
  });
  expect([...new Set(await loads.activitiesOf(handle.id))]).toEqual([
    'discoverQueue',
    'groupOrSplit',
    'splitFiles',
    'tryAtomicRegionLoad',
    'writeReceipt',
  ]);

  // One call gives all its files the same sequence id.
  const stored = await java.storeFiles(target.table);
  const ids = new Set(stored.map((f) => `${f.region} ${/_SeqId_(\d+)_$/.exec(f.path)![1]}`));
  expect([stored.length, ids.size]).toEqual([8, 4]);

  const kept = await tables.filesIn(posix.dirname(result.receipts[0]!));
  expect(kept.filter((name) => !/^[\w.-]+\.jsonl?$/.test(name))).toEqual([]);
  const superuser = new FileSystems(loadSettings({ ...loads.settings, user: 'hdfs' }));
  const staging = await superuser.hbase.list('/hbase/staging').finally(() => superuser.close());
  expect(staging.filter(({ name }) => name.includes(target.table))).toEqual([]);

  await java.majorCompact(target.table);
  await tables.expectHolds(target.table, written);
  await java.deleteTable(target.table);
  expect(await java.tableExists(target.table)).toBe(false);
});

test('namespaces, binary rows, a family starting with _ and odd names all work', async () => {
  const { table: name, source: parent } = tables.name();
  const [table, source] = [`ns_${name}:my-table.v1`, `${parent}/100% año #1?`];
  await tables.java.createTable({
    table,
    families: [{ name: '_meta' }, { name: 'größe 1%' }],
    splitKeys: ['00ff', '2c2c', '80', 'ff00'],
  });
  const rows = ['00', '0000', '00ff', '2c', '2c2c00', '7fff', '80', 'c3a9', 'ff', 'ff00', 'ffffff'];
  const written = await tables.write(source, {
    '_meta/part 0%20ü+;': { rows },
    'größe 1%/日本語 %zz': { rows: rows.slice(6, 9) },
  });

  const result = await loads.client.load({ source, table });

  await tables.expectHolds(table, written);
  expect(result.files.map((file) => [file.path, file.pieces])).toEqual([
    ['_meta/part 0%20ü+;', 5],
    ['größe 1%/日本語 %zz', 1],
  ]);
});

test('a RegionServer serves the pieces of every codec with every encoding', async () => {
  const formats = serverCodecs().flatMap((compression) =>
    (['NONE', 'PREFIX', 'DIFF', 'FAST_DIFF', 'ROW_INDEX_V1'] as const).map((encoding) => ({
      compression,
      encoding,
    })),
  );
  // The table's own settings stay at their defaults, and its last region gets no cells.
  const target = await tables.create([101, 202, 500]);
  const written = await tables.write(
    target.source,
    Object.fromEntries(
      formats.map((format, i) => [
        `a/${i}`,
        {
          ...format,
          rows: [0, 300],
          qualifierPrefix: `q${i}-`,
          blockSize: 4096,
          tags: i % 2 === 0,
          bloom: i % 3 ? 'ROW' : 'ROWCOL',
        },
      ]),
    ),
  );

  const { totals } = await loads.client.load(target);

  expect(totals).toMatchObject({ files: formats.length, split: formats.length });
  await tables.expectHolds(target.table, written);
  expect(await tables.java.digestReverseScan(target.table)).toEqual(written);
  expect(await tables.java.digestGets(target.table)).toEqual(written);
});

test('200 overlapping files for one region are merged down to the cap', async () => {
  const target = await tables.create();
  const files = Array.from({ length: 200 }, (_, i) => [
    `a/part-${i}`,
    { rows: { from: i, to: 4000, step: 200 }, compression: i % 2 ? 'GZ' : 'NONE' },
  ]);
  const written = await tables.write(target.source, Object.fromEntries(files));

  const { totals } = await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(await tables.java.storeFiles(target.table)).toHaveLength(32);
  expect(totals).toMatchObject({ files: 200, merged: 169 });
});

test('files that exceed the cap only once cut are cut and merged in one pass', async () => {
  const target = await tables.create([1000]);
  const files = Array.from({ length: 40 }, (_, i) => [
    `a/part-${i}`,
    { rows: { from: i, to: 2000, step: 40 } },
  ]);
  const written = await tables.write(target.source, Object.fromEntries(files));

  await loads.client.load(target);

  await tables.expectHolds(target.table, written);
  expect(await tables.java.storeFiles(target.table)).toHaveLength(64);
});

test('createTable takes families, compression and split points from the files', async () => {
  const codec = serverCodecs().includes('SNAPPY') ? 'SNAPPY' : 'NONE';
  const target = tables.name();
  const written = addDigests(
    await tables.write(target.source, {
      'a/0': { rows: [0, 100], compression: 'GZ' },
      'a/1': { rows: [100, 200], compression: 'GZ' },
      'a/2': { rows: [300, 400], compression: 'GZ' },
    }),
    await tables.write(target.source, {
      'b/0': { rows: [50, 150], compression: codec, encoding: 'FAST_DIFF' },
    }),
  );

  const result = await loads.client.load({ ...target, createTable: true });

  await tables.expectHolds(target.table, written);
  expect(await tables.java.describeTable(target.table)).toMatchObject({
    families: [
      { name: 'a', compression: 'GZ' },
      { name: 'b', compression: codec, encoding: 'FAST_DIFF' },
    ],
    splitKeys: [rowKey(300)],
  });
  expect(result.totals.split).toBe(0);
  expect(result.notices).toContainEqual(expect.stringContaining('with 2 regions'));
});

test('a dry run gives the plan and changes nothing', async () => {
  const target = await tables.create([100, 200]);
  await tables.write(target.source, {
    'a/whole': { rows: [0, 50] },
    'a/wide': { rows: [50, 300] },
  });
  const missing = tables.name().table;
  const workDir = `${target.source}-work`;

  const plan = await loads.client.plan({ ...target, workDir });
  await loads.client.plan({ ...target, table: missing, createTable: true, workDir });

  expect(plan).toMatchObject({
    outcome: 'planned',
    files: [
      { path: 'a/wide', outcome: 'split', pieces: 3 },
      { path: 'a/whole', outcome: 'loaded', pieces: 1 },
    ],
  });
  expect(await tables.filesIn(target.source)).toEqual(['a/whole', 'a/wide']);
  expect(await tables.java.storeFiles(target.table)).toEqual([]);
  expect(await tables.java.tableExists(missing)).toBe(false);
  expect(await tables.java.exists(workDir)).toBe(false);
});
