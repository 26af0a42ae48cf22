import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import type { Mapper } from '../../../worker';
import { openHFile } from '../../support/hfile-memory';
import { prepareFiles, prepareSample, stored } from '../../support/imports';
import { rowKey, TIMESTAMP } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { scratchDir, useTables } from '../../support/tables';

const changes: Mapper = function* ({ named: { op, id, name }, bytes }) {
  const row = Buffer.concat([Buffer.of(0x80 + (Number(id) % 2)), bytes[1]]);
  if (op === 'put') yield { row, family: 'd', qualifier: 'name', value: name, ttlMs: 2n ** 50n };
  else if (op === 'drop')
    yield { row, family: 'd', type: 'DeleteFamily', timestamp: TIMESTAMP + 1 };
  else if (op === 'label') yield { row, family: 'd', value: name, visibility: 'secret' };
  else if (op === 'typo') yield { row, family: 'd', value: undefined };
  else if (op !== 'nothing') throw new Error(`no such operation as ${op}`);
};

const tables = useTables();
const loads = useLoads({ changes });

test("the table equals ImportTsv's, cell for cell", async () => {
  const ttl = (ms: bigint) =>
    Buffer.from(ms.toString(16).padStart(16, '0'), 'hex').toString('latin1');
  const values = [
    '',
    ' padded ',
    '"quoted, "" still"',
    'tab\there',
    '\xff\xfe\x00',
    '\xc3\xa9',
    '\\N',
  ];
  const lines = Array.from({ length: 1500 }, (_, i) => {
    const key = `${['k', '\x80', '\xff', 'k\x00'][i % 4]}${(i * 7919) % 600}`;
    const fields = [
      values[i % 7],
      key,
      i % 3 ? `${TIMESTAMP + i}` : `+${i}`,
      values[i % 5],
      `${i}`,
      ttl(i % 2 ? 0n : 2n ** 49n),
    ];
    return fields.join('\x01') + ['\n', '\r\n', '\r', '\n\n'][i % 4];
  });
  const spec = {
    families: [
      { name: 'd', maxVersions: 9, encoding: 'PREFIX' },
      { name: 'e', maxVersions: 9 },
    ],
    splitKeys: ['6b33', '80', 'ff35'],
  };
  const columns = 'd:z,HBASE_ROW_KEY,HBASE_TS_KEY,e,d:a:b,HBASE_CELL_TTL';
  const { dir, table, request } = await prepareFiles(
    tables,
    { in: Buffer.from(lines.join(''), 'latin1') },
    spec,
  );
  const stock = await prepareFiles(tables, {}, spec);
  const job = await tables.java.startStockImporter(dir, stock.table, await scratchDir(), {
    columns,
    separator: '\x01',
    timestamp: TIMESTAMP,
    'bulk.output': stock.dir,
  });

  const result = await loads.client.import({
    ...request,
    columns,
    separator: '\\x01',
    cluster: 'tiny',
  });

  expect(await job.exitCode, job.output()).toBe(0);
  await loads.client.load({ source: stock.dir, table: stock.table });
  const cells = await tables.java.storedCells(table);
  // ImportTsv reads the TTL, and loses it between its mapper and its reducer.
  const untagged = cells.map((cell) => cell.replace(/ tags 0009080002000000000000$/, '')).sort();
  expect(untagged).toEqual(await tables.java.storedCells(stock.table));
  expect(cells.filter((cell) => cell.includes(' tags ')).length).toBe(2250);
  expect([cells.length, result.totals.cells, result.imported!.rowsRead]).toEqual([
    4500, 4500, 1500,
  ]);
});

test("output follows each family's settings, and suits the stock loader", async () => {
  const { table, written, request } = await prepareSample(tables, 6000, 'in.csv');
  await tables.java.createTable({
    table,
    families: [
      { name: 'a', compression: 'SNAPPY', encoding: 'FAST_DIFF', bloom: 'ROWCOL', blockSize: 2048 },
      { name: 'b', compression: 'ZSTD', bloom: 'NONE' },
    ],
    splitKeys: [rowKey(1000)],
  });
  const output = `/user/loader/${table}-out/files`;

  const result = await loads.client.import({ ...request, cluster: 'default', output });
  const again = await loads.client.import({ ...request, cluster: 'default', output });
  const other = await failureOf(loads.client.import({ ...request, output, key: 'other' }));

  expect(result).toMatchObject({ outcome: 'written', imported: { output, rowsImported: 6000 } });
  expect(again).toEqual({ ...result, notices: [expect.stringContaining('Nothing to do')] });
  expect(other.message).toContain('it already exists');
  const names = await tables.filesIn(output);
  expect(names.map((name) => name.replace(/\/.*/, ''))).toEqual(['_SUCCESS', 'a', 'a', 'b', 'b']);
  const infoOf = async (name: string) =>
    (await openHFile(await tables.java.readFile(`${output}/${name}`))).info;
  const [a, b] = [await infoOf(names[1]), await infoOf(names[3])];
  expect(a).toMatchObject({
    compression: 'SNAPPY',
    encoding: 'FAST_DIFF',
    bloom: { type: 'ROWCOL' },
  });
  expect(b).toMatchObject({ compression: 'ZSTD', encoding: 'NONE', bloom: undefined });
  expect([a.rootIndexCount > 40, b.rootIndexCount]).toEqual([true, 2]);
  expect(await tables.java.storeFiles(table)).toEqual([]);
  expect(await tables.java.runStockLoader(output, table)).toBe(0);
  await tables.expectHolds(table, written);
  expect(await tables.java.digestGets(table)).toEqual(written);

  await tables.java.remove(output);
  await tables.java.mkdirs(output);
  const emptied = await failureOf(loads.client.import({ ...request, cluster: 'default', output }));
  expect(emptied.message).toContain('it already exists');
});

test('a small import writes no runs, and of identical keys the last wins', async () => {
  const { table, request } = await prepareFiles(tables, {
    '1.csv':
      '\ufeffID,name,note,\r\n1,"A, ""first""",x,\r\n\r\n2,,y,\r\n,,,\r\n1,"two\r\nlines",z,',
    '2.CSV.gz': gzipSync('note,name,id\nw,Zoë,2\nw,,1\n'),
    '3.csv': '',
    _SUCCESS: '',
  });
  const named = { header: true, rowKey: 'id', family: 'd', ignore: ['note'], skipEmpty: true };

  const handle = await loads.client.start({ ...request, ...named });
  const result = await handle.result();

  expect(await tables.java.storedCells(table)).toEqual([
    stored('1', 'd:name', 'two\r\nlines'),
    stored('2', 'd:name', 'Zoë'),
  ]);
  expect(result).toMatchObject({
    notices: [],
    imported: { files: 2, rowsRead: 5, rowsImported: 5, duplicates: 1 },
    totals: { cells: 2, skipped: 2 },
  });
  expect(await loads.activitiesOf(handle.id)).toEqual(
    'planImport partitionKeys sortRows partitionKeys finishImport groupOrSplit tryAtomicRegionLoad writeReceipt'.split(
      ' ',
    ),
  );
  const journal = result.receipts[0].replace('/receipt.json', '');
  expect(await tables.java.exists(`${journal}/files`)).toBe(false);
});

test(
  'a missing table is split by the keys, and many runs are merged first',
  { tags: 'long' },
  async () => {
    const { path, table, written, request } = await prepareSample(tables, 26_000);
    // One task reads a gzipped file, and writes a run whenever its buffer is full.
    await tables.java.writeFile(`${path}.gz`, gzipSync(await tables.java.readFile(path)));

    const handle = await loads.client.start({
      ...request,
      inputs: [`${path}.gz`],
      createTable: true,
    });

    expect((await handle.result()).totals).toMatchObject({ split: 0, cells: written.cells });
    // A table that we create compacts, so its files may be in the archive by now.
    expect(await tables.java.digestCommitted(table)).toEqual(written);
    expect(await tables.java.digestScan(table)).toEqual(written);
    expect(await loads.activitiesOf(handle.id)).toContain('mergeRuns');
    const starts = (await tables.java.regions(table)).map(({ startKey }) =>
      Number(Buffer.from(startKey, 'hex').toString().slice(3).padEnd(10, '0')),
    );
    expect(starts.length).toBe(16);
    for (const [i, start] of starts.entries())
      expect(Math.abs(start - (i * 26_000) / 16)).toBeLessThan(500);
  },
);

test('one region is written in parallel, and a range may start inside quotes', async () => {
  const rows = Array.from({ length: 40 }, (_, i) => [
    `k${i % 30}`,
    i === 35 ? 'looks,real\n'.repeat(8000) : `v${i}`.padEnd(400),
  ]);
  const { table, request } = await prepareFiles(tables, {
    'in.csv': rows.map(([key, value]) => `${key},"${value}"\n`).join(''),
  });

  const handle = await loads.client.start({
    ...request,
    columns: 'HBASE_ROW_KEY,d:v',
    cluster: 'tiny',
    verify: true,
  });

  expect(await handle.result()).toMatchObject({
    verifiedCells: 30,
    imported: { rowsRead: 40, duplicates: 10 },
  });
  const last = [...new Map(rows)];
  expect(await tables.java.storedCells(table)).toEqual(
    last.map(([key, value]) => stored(key, 'd:v', value)).sort(),
  );
  const times = async (name: string) =>
    (await loads.activitiesOf(handle.id)).filter((a) => a === name).length;
  expect(await times('partitionKeys')).toBeGreaterThan(2);
  expect(await times('writeHFiles')).toBeGreaterThan(1);
});

test('a mapper makes puts and deletes, and what it cannot is a bad row', async () => {
  const text =
    'op,id,name\nput,1,Ann\nput,2,Bo\ndrop,2,\nnothing,3,\nlabel,4,x\nburn,5,x\ntypo,6,x\n';
  const { table, request } = await prepareFiles(tables, { 'in.csv': text });
  const mapped = { ...request, header: true, maxBadRows: 3 };

  const unknown = await failureOf(loads.client.import({ ...mapped, mapper: 'toString' }));
  const { imported } = await loads.client.import({ ...mapped, mapper: 'changes' });

  expect(unknown.message).toContain('the worker has no function of this name; it has changes');
  const ttl = 'tags 0009080004000000000000';
  expect(await tables.java.storedCells(table)).toEqual([
    `\\x802/d:/${TIMESTAMP + 1}/DeleteFamily=`,
    `\\x802/d:name/${TIMESTAMP}/Put=Bo ${ttl}`,
    `\\x811/d:name/${TIMESTAMP}/Put=Ann ${ttl}`,
  ]);
  expect((await tables.java.digestGets(table)).cells).toBe(1);
  expect(imported).toMatchObject({ rowsRead: 7, rowsImported: 4, rowsRejected: 3 });
  expect(String(await tables.java.readFile(`${imported!.rejects[0]}/_reasons.tsv`))).toMatch(
    /\t6\t.*the field visibility.*\n.*\t7\tthe mapper failed: no such operation as burn\n.*its value is undefined\n$/,
  );
});

test('the checks report every problem at once, and a dry run changes nothing', async () => {
  const { dir, table, request } = await prepareFiles(tables, {
    'a.csv': 'id,x,y\n1,2,3\n',
    'b.csv': 'id,y,x\n1,2,3\n',
    'c.txt': 'id;x;y\n1;2;3\n',
  });
  const workDir = `${dir}-work`;
  const options = { ...request, header: true, workDir };

  const { code, message } = await failureOf(
    loads.client.import({ ...options, columns: 'HBASE_ROW_KEY,d:x,y' }),
  );
  const plan = await loads.client.plan({
    ...options,
    inputs: [`${dir}/[ab].csv`],
    rowKey: 'id',
    family: 'd',
  });

  expect(code).toBe('ChecksFailed');
  expect(message.split('\n').slice(1)).toEqual([
    expect.stringContaining('b.csv: its header has "y" where that of'),
    expect.stringContaining("--separator ';'"),
    expect.stringContaining(`table ${table}: it has no column family "y"`),
  ]);
  expect(plan).toMatchObject({ outcome: 'planned', imported: { files: 2, rowsRead: 0 } });
  expect(await tables.java.exists(workDir)).toBe(false);
});
