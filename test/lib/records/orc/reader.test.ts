import { expect, test } from 'vitest';
import { inputOf, readRows } from '../../../support/records';
import { expectAsWritten, expectRefused, NAME, patched, typesIn, useFiles } from '../written';

const orc = (table: string, options = {}, rows = 150, isJudged = true) =>
  ({ format: 'orc', table, rows, options, isJudged }) as const;
const CODECS = ['uncompressed', 'zlib', 'snappy', 'lz4', 'zstd'];
const DICTIONARIES = { dictionary_key_size_threshold: 1 };
const V1 = { file_version: '0.11' };

const READABLE = {
  ...Object.fromEntries(
    CODECS.map((compression) => [compression, orc('scalars', { compression })]),
  ),
  'streams of several chunks': orc('distinct', { compression: 'snappy' }, 12_000),
  dictionaries: orc('scalars', DICTIONARIES),
  'large dictionaries': orc('distinct', { ...DICTIONARIES, compression: 'zlib' }, 6000),
  'the first version of the format': orc('scalars', V1),
  'dictionaries of the first version': orc('scalars', { ...V1, ...DICTIONARIES }),
  'runs of integers': orc('integers', { compression_strategy: 'compression' }, 2500),
  'runs of integers in whole bytes': orc('integers', { compression_strategy: 'speed' }, 1200),
  'runs of the first version': orc('integers', V1, 700),
  'Bloom filters': orc('scalars', { bloom_filter_columns: [1, 9] }),
  'nested values': orc('nested', { batch_size: 40, stripe_size: 1 }),
  unions: orc('unions'),
  "times in the writer's zone": orc('recent_times', { zone: 'CET' }),
};

const files = useFiles({
  ...READABLE,
  ...Object.fromEntries(
    CODECS.map((compression) => [
      `long ${compression}`,
      orc('scalars', { compression, row_index_stride: 10 }, 300, false),
    ]),
  ),
  empty: orc('scalars', {}, 0),
  acid: orc('acid', {}, 1, false),
  unknownZone: orc('scalars', { zone: 'XYZ' }, 5, false),
});

test.each(Object.keys(READABLE))('%s: the rows are those that pyarrow reads', (name) =>
  expectAsWritten(files[name]),
);

test('a plain timestamp is what a clock showed, and a union is a struct', async () => {
  expect(await typesIn(files.zlib.bytes)).toMatchObject({
    int8: 'tinyint',
    int16: 'smallint',
    float: 'float',
    binary: 'binary',
    decimal38: 'decimal(38,10)',
    date: 'date',
    instant: 'timestamp',
    clock: 'timestamp_ntz',
  });
  expect(await typesIn(files.unions.bytes)).toEqual({
    union: 'struct<member0:bigint,member1:string>',
  });
});

test('a file may have no rows', async () => {
  expect(await readRows(inputOf(NAME, files.empty.bytes))).toEqual([]);
});

test.each(CODECS)('a file with %s that was cut short is not taken for text', async (codec) => {
  for (const { bytes } of [files[codec], files[`long ${codec}`]]) {
    await expectRefused(bytes.subarray(0, bytes.length >> 1), /ORC data .* cut short/);
  }
});

test('LZO is refused by name', async () => {
  // In the postscript, the codec precedes the size of a block.
  await expectRefused(
    patched(files.zlib.bytes, '\x10\x01\x18', '\x10\x03\x18', 'last'),
    /with LZO/,
  );
});

test('encryption is refused by name', async () => {
  // The footer's stride of rows makes room for a description of the keys.
  const bytes = patched(files.uncompressed.bytes, '\x40\x90\x4e', '\x52\x01\x00', 'last');
  await expectRefused(bytes, /^it is encrypted$/);
});

test('a file of a Hive ACID table is refused by name', () =>
  expectRefused(files.acid.bytes, /Hive ACID/));

test('a zone that is not known is refused by name', () =>
  expectRefused(files.unknownZone.bytes, /unknown time zone XYZ/));
