import { expect, test } from 'vitest';
import { textOf } from '../../../../lib/values/format';
import { TYPES } from '../../../../lib/values/types';
import { inputOf, readRows } from '../../../support/records';
import { expectAsWritten, expectRefused, NAME, patched, typesIn, useFiles } from '../written';

const avro = (table: string, options = {}, rows = 100, isJudged = true) =>
  ({
    format: 'avro',
    table: `avro_${table}`,
    rows,
    options: { sync_interval: 3000, ...options },
    isJudged,
  }) as const;
const CODECS = ['null', 'deflate', 'snappy', 'zstandard', 'bzip2', 'xz'];

const READABLE = {
  ...Object.fromEntries(CODECS.map((codec) => [codec, avro('scalars', { codec })])),
  'nested values, named types and unions': avro('nested'),
  'rows that are not records': avro('strings'),
  'a block of several batches': avro('strings', { sync_interval: 1 << 30 }, 5000),
  'a long header': avro('strings', { metadata: { note: 'x'.repeat(100_000) } }),
};

const files = useFiles({
  ...READABLE,
  empty: avro('scalars', {}, 0),
  recursive: avro('recursive', {}, 1, false),
  spark2: avro('year_one', { metadata: { 'org.apache.spark.version': '2.4.8' } }, 1, false),
  spark3: avro('year_one', { metadata: { 'org.apache.spark.version': '3.5.1' } }, 1, false),
});

test.each(Object.keys(READABLE))('%s: the rows are those that fastavro reads', (name) =>
  expectAsWritten(files[name]),
);

test('the types are those that Spark gives', async () => {
  expect(await typesIn(files.null.bytes)).toMatchObject({
    int: 'int',
    long: 'bigint',
    fixed: 'binary',
    enum: 'string',
    wide: 'decimal(38,10)',
    date: 'date',
    micros: 'timestamp',
    clockMicros: 'timestamp_ntz',
    unknown: 'bigint',
  });
  expect(await typesIn(files['nested values, named types and unions'].bytes)).toMatchObject({
    map: 'map<string,struct<x:bigint,tags:array<string>>>',
    unions: 'array<struct<member0:string,member1:bigint>>',
    numbers: 'array<bigint>',
  });
});

test.each([
  ['spark2', '0001-01-01'],
  ['spark3', '0000-12-30'],
])('an early day keeps the date that %s wrote', async (name, date) => {
  const [[days, time]] = await readRows(inputOf(NAME, files[name].bytes));
  expect([textOf(TYPES.date)(days), textOf(TYPES.timestamp)(time)]).toEqual([
    date,
    `${date} 00:00:00`,
  ]);
});

test('a file may have no rows', async () => {
  expect(await readRows(inputOf(NAME, files.empty.bytes))).toEqual([]);
});

test('a codec that is not known is refused by name', () =>
  expectRefused(patched(files.null.bytes, '\x08null', '\x06lzo'), /compressed with lzo/));

test('a schema that contains itself is refused by name', () =>
  expectRefused(files.recursive.bytes, /schema contains itself/));

test("a Snappy block's checksum is checked", () =>
  expectRefused(patched(files.snappy.bytes, 'quoted', 'quotes'), /checksum is wrong/));
