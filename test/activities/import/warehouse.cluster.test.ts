import { expect, test } from 'vitest';
import type { Mapper } from '../../../worker';
import { prepareFiles, stored } from '../../support/imports';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';
import { convertedBytes } from '../../support/warehouse-files';

const typed: Mapper = ({ values: { id, clicks } }) => [
  { row: id, family: 'd', qualifier: typeof clicks, value: `${clicks}` },
];

const tables = useTables();
const loads = useLoads({ typed });

const hex = (text: string) => Buffer.from(text).toString('hex');
const long = (value: bigint) =>
  Buffer.from(BigInt.asUintN(64, value).toString(16).padStart(16, '0'), 'hex');
const SCHEMA = { id: 'string', clicks: 'int64' } as const;
const parquet = (tsv: string) => convertedBytes(tsv, { format: 'parquet', schema: SCHEMA });

test('one import takes every format, by contents, whatever the order of the fields', async () => {
  const rows = (tag: string) =>
    Array.from({ length: 1500 }, (_, i) => [`${tag}${i}`, `${2n ** 63n - 1n - BigInt(i)}`]);
  const lines = (tag: string, spell: (row: string[]) => string) =>
    rows(tag)
      .map((row) => `${spell(row)}\n`)
      .join('');
  const forwards = (row) => row.join('\t');
  const inGroups = { schema: SCHEMA, rowGroupRows: 200 };
  const { table, request } = await prepareFiles(
    tables,
    {
      'dt=2030-01-31/000000_0': await convertedBytes(lines('p', forwards), {
        ...inGroups,
        format: 'parquet',
      }),
      'dt=2030-01-31/000001_0': await convertedBytes(
        lines('o', (row) => row.toReversed().join('\t')),
        {
          ...inGroups,
          format: 'orc',
          schema: { clicks: 'int64', id: 'string' },
        },
      ),
      'dt=a%3Ab/000000_0': await convertedBytes(lines('a', forwards), {
        ...inGroups,
        format: 'avro',
      }),
      'dt=a%3Ab/more.jsonl': lines('j', ([id, clicks]) => `{"clicks":${clicks},"id":"${id}"}`),
    },
    { splitKeys: [hex('j5'), hex('p')] },
  );
  const options = {
    ...request,
    row: 'id',
    cell: ['d:n=long_bytes(clicks)', 'd:day=dt'],
    cluster: 'tiny',
  };

  const handle = await loads.client.start(options);
  const result = await handle.result();

  const expected = Object.entries({ p: '2030-01-31', o: '2030-01-31', a: 'a:b', j: 'a:b' }).flatMap(
    ([tag, day]) =>
      rows(tag).flatMap(([id, clicks]) => [
        stored(id, 'd:day', day),
        stored(id, 'd:n', long(BigInt(clicks))),
      ]),
  );
  expect(await tables.java.storedCells(table)).toEqual(expected.sort());
  expect(result.imported).toMatchObject({ files: 4, rowsRead: 6000 });
  const sorts = (await loads.activitiesOf(handle.id)).filter((name) => name === 'sortRows');
  expect(sorts.length).toBeGreaterThan(8);
  expect(await loads.client.import(options)).toMatchObject({ outcome: 'already-loaded' });
});

test("HBase's Increment goes on from an imported counter", async () => {
  const { table, request } = await prepareFiles(tables, { 'in.csv': 'k,5\n' });

  await loads.client.import({ ...request, row: '$1', cell: ['d:n=long_bytes($2)'] });

  expect(await tables.java.increment(table, hex('k'), 'd', 'n')).toBe(6);
});

test('200,000 shuffled lines make one row of as many columns', async () => {
  const numbers = Array.from({ length: 200_000 }, (_, i) => (i * 7919) % 200_000);
  const text = `site,query,hits\n${numbers.map((n) => `s,q${n},${n}\n`).join('')}`;
  const { table, request } = await prepareFiles(tables, { 'in.csv': text });

  await loads.client.import({
    ...request,
    header: true,
    row: 'site',
    cell: ['d:{query}=long_bytes(hits)'],
  });

  const expected = numbers.map((n) => stored('s', `d:q${n}`, long(BigInt(n)))).sort();
  expect((await tables.java.storedCells(table)).join()).toBe(expected.join());
});

test('a change feed deletes rows and columns in the order of its times', async () => {
  const feed = [
    'U,a,3,\\N,y3',
    'I,a,1,x1,y1',
    'D,b,2,\\N,\\N',
    'I,b,1,x1,y1',
    'D,c,1,\\N,\\N',
    'I,c,2,x2,y2',
  ];
  const { table, request } = await prepareFiles(tables, {
    feed: feed.join('\n').replaceAll(',', '\x01'),
  });

  await loads.client.import({
    ...request,
    ...{ format: 'hive', fields: 'op,id,at,x,y', row: 'id', cell: ['d:x=x', 'd:y=y'] },
    ...{ cellTime: 'at', deleteWhen: "op = 'D'", onNull: 'delete' },
  });

  const served = async (row) =>
    (await tables.java.get(table, hex(row))).map((cell) => `${Buffer.from(cell.value, 'hex')}`);
  expect(await Promise.all(['a', 'b', 'c'].map(served))).toEqual([['y3'], [], ['x2', 'y2']]);
});

test('a mapper gets typed values', async () => {
  const { table, request } = await prepareFiles(tables, {
    in: await parquet('k\t9007199254740993\n'),
  });

  await loads.client.import({ ...request, mapper: 'typed' });

  expect(await tables.java.storedCells(table)).toEqual([
    stored('k', 'd:bigint', '9007199254740993'),
  ]);
});

test('a rejected record is kept whole, and imports with the same options once mended', async () => {
  const { table, request } = await prepareFiles(tables, {
    'dt=1/in': await parquet('good\t1\nbad\t9007199254740993\n'),
  });
  const options = {
    ...request,
    row: 'concat(dt, id)',
    cell: ['d:n=int_bytes(clicks)'],
    maxBadRows: 1,
  };

  const [dir] = (await loads.client.import(options)).imported.rejects;
  const kept = `${await tables.java.readFile(`${dir}/dt=1/00000-in.jsonl`)}`;
  await tables.java.writeFile(`${dir}/dt=1/00000-in.jsonl`, kept.replace('9007199254740993', '2'));
  await loads.client.import({ ...options, inputs: [dir] });

  expect(`${await tables.java.readFile(`${dir}/_reasons.tsv`)}`).toMatch(/\t2\t.*clicks/);
  expect(await tables.java.storedCells(table)).toEqual([
    stored('1bad', 'd:n', '\0\0\0\x02'),
    stored('1good', 'd:n', '\0\0\0\x01'),
  ]);
});

test('damage in a later row group fails the import by name, with nothing loaded', async () => {
  const tsv = Array.from({ length: 3000 }, (_, i) => `k${i}\t${i}\n`).join('');
  const bytes = await convertedBytes(tsv, { format: 'parquet', schema: SCHEMA, rowGroupRows: 500 });
  bytes.fill(0xff, bytes.length >> 1, (bytes.length >> 1) + bytes.length / 6);
  const { dir, table, request } = await prepareFiles(tables, { in: bytes });

  const error = await failureOf(
    loads.client.import({ ...request, row: 'id', family: 'd', maxBadRows: 5000, cluster: 'tiny' }),
  );

  expect(error).toMatchObject({ code: 'BadRows', message: expect.stringContaining(`${dir}/in`) });
  expect(await tables.java.storedCells(table)).toEqual([]);
});

test('a field that the schema lacks fails the checks, with the names that it has', async () => {
  const { request } = await prepareFiles(tables, { in: await parquet('k\t1\n') });

  const error = await failureOf(loads.client.import({ ...request, row: 'user', family: 'd' }));

  expect(error).toMatchObject({
    code: 'ChecksFailed',
    message: expect.stringMatching(/user.*id.*clicks/),
  });
});

test('the directories of tables with a log are refused, also from inside', async () => {
  const data = await parquet('k\t1\n');
  const { dir, table, request } = await prepareFiles(tables, {
    'acid/dt=1/delta_0000001_0000001_0000/bucket_00000': data,
    'delta/_delta_log/00000000000000000000.json': '{}',
    'delta/dt=1/part-0.parquet': data,
    'hudi/.hoodie/hoodie.properties': 'x',
    'hudi/2030/01/a.parquet': data,
    'iceberg/metadata/v1.metadata.json': '{}',
    'iceberg/data/dt=1/a.parquet': data,
  });
  const inputs = ['acid', 'delta/dt=1', 'hudi/2030/01/a.parquet', 'iceberg/data'].map(
    (name) => `${dir}/${name}`,
  );

  const { message } = await failureOf(
    loads.client.import({ ...request, inputs, row: 'id', family: 'd' }),
  );

  for (const kind of ['a Hive ACID', 'a Delta', 'a Hudi', 'an Iceberg'])
    expect(message).toContain(`it is ${kind} table`);
  expect(await tables.java.storedCells(table)).toEqual([]);
});

test('a CSV file with semicolons is read so, and the plan says it', async () => {
  const { table, request } = await prepareFiles(tables, { 'in.csv': 'id;price\na;1,5\n' });
  const options = { ...request, header: true, rowKey: 'id', family: 'd' };

  const plan = await loads.client.plan(options);
  await loads.client.import(options);

  expect(plan.imported.preview.formats).toMatchObject([{ format: 'csv', separator: ';' }]);
  expect(await tables.java.storedCells(table)).toEqual([stored('a', 'd:price', '1,5')]);
});
