import { expect, test } from 'vitest';
import { textOf } from '../../../../lib/values/format';
import { TYPES } from '../../../../lib/values/types';
import { inputOf, readRows } from '../../../support/records';
import { expectAsWritten, expectRefused, NAME, patched, typesIn, useFiles } from '../written';

const SMALL_PAGES = { data_page_size: 200, write_batch_size: 17, row_group_size: 90 };
const V2 = { data_page_version: '2.0' };
const parquet = (table: string, options = {}, rows = 120, isJudged = true) =>
  ({ format: 'parquet', table, rows, options: { ...SMALL_PAGES, ...options }, isJudged }) as const;
const encoded = (encoding: string, names: string[]) => ({
  use_dictionary: false,
  column_encoding: Object.fromEntries(names.map((name) => [name, encoding])),
});
const INTEGERS = ['id', 'int8', 'int32', 'int64', 'uint32', 'uint64', 'date', 'instant'];
const STRINGS = ['string', 'few', 'none', 'binary'];
const ONE_PAGE = { data_page_size: 1 << 20, write_batch_size: 1024, row_group_size: 1 << 20 };

const READABLE = {
  ...Object.fromEntries(
    ['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'].flatMap((compression) => [
      [`the codec ${compression}`, parquet('parquet_scalars', { compression }, 40)],
      [
        `the codec ${compression} in pages of version 2`,
        parquet('nested', { compression, ...V2 }, 40),
      ],
    ]),
  ),
  dictionaries: parquet('parquet_scalars'),
  'dictionaries that overflow': parquet('parquet_scalars', { dictionary_pagesize_limit: 100 }),
  'large dictionaries': parquet('distinct', ONE_PAGE, 6000),
  'plain values': parquet('parquet_scalars', { use_dictionary: false }),
  'plain values in pages of version 2': parquet('parquet_scalars', {
    use_dictionary: false,
    ...V2,
  }),
  'the first version of the format': parquet('scalars', {
    version: '1.0',
    coerce_timestamps: 'us',
    allow_truncated_timestamps: true,
  }),
  deltas: parquet('parquet_scalars', encoded('DELTA_BINARY_PACKED', INTEGERS)),
  'deltas of every width': parquet(
    'integers',
    { ...ONE_PAGE, use_dictionary: false, column_encoding: 'DELTA_BINARY_PACKED' },
    700,
  ),
  'indexes of every width': parquet('integers', ONE_PAGE, 700),
  'deltas of lengths': parquet('scalars', encoded('DELTA_LENGTH_BYTE_ARRAY', STRINGS)),
  'shared prefixes': parquet(
    'parquet_scalars',
    encoded('DELTA_BYTE_ARRAY', [...STRINGS, 'fixed', 'decimal38']),
  ),
  'split streams': parquet(
    'parquet_scalars',
    encoded('BYTE_STREAM_SPLIT', [...INTEGERS, 'float', 'double', 'half', 'decimal38']),
  ),
  'runs of booleans': parquet('scalars', encoded('RLE', ['boolean'])),
  'decimals as integers': parquet('scalars', { store_decimal_as_integer: true }),
  'INT96 timestamps': parquet('scalars', { use_deprecated_int96_timestamps: true }),
  'checksums and indexes': parquet('scalars', {
    write_page_checksum: true,
    write_page_index: true,
  }),
  'nested values': parquet('nested'),
  'nested values in large pages': parquet('nested', ONE_PAGE, 600),
  "Arrow's old names in lists": parquet('nested', { use_compliant_nested_type: false }),
};

const yearOne = (metadata: object, options = {}) =>
  parquet('year_one', { metadata, ...options }, 1, false);
const INT96 = { use_deprecated_int96_timestamps: true };
const SPARK = 'org.apache.spark.version';
const CALENDARS = {
  'Spark 2': [yearOne({ [SPARK]: '2.4.8' }), '0001-01-01', '0001-01-01'],
  'Spark 3.0 in INT96': [yearOne({ [SPARK]: '3.0.3' }, INT96), '0000-12-30', '0001-01-01'],
  'Spark 3 in its legacy mode': [
    yearOne({ [SPARK]: '3.5.1', 'org.apache.spark.legacyDateTime': '' }),
    '0001-01-01',
    '0001-01-01',
  ],
  'Spark 3': [yearOne({ [SPARK]: '3.5.1' }, INT96), '0000-12-30', '0000-12-30'],
  'Spark 10': [yearOne({ [SPARK]: '10.0.0' }), '0000-12-30', '0000-12-30'],
  Hive: [yearOne({ 'writer.date.proleptic': 'false' }, INT96), '0001-01-01', '0001-01-01'],
} as const;

const files = useFiles({
  ...READABLE,
  ...Object.fromEntries(Object.entries(CALENDARS).map(([name, [spec]]) => [name, spec])),
  empty: parquet('scalars', {}, 0),
  encrypted: parquet('scalars', { plain_footer: false }, 5, false),
  encryptedColumn: parquet('scalars', { plain_footer: true }, 5, false),
});

test.each(Object.keys(READABLE))('%s: the rows are those that pyarrow reads', (name) =>
  expectAsWritten(files[name]),
);

test('the types are those that Spark gives', async () => {
  expect(await typesIn(files.dictionaries.bytes)).toMatchObject({
    int8: 'tinyint',
    int16: 'smallint',
    int32: 'int',
    int64: 'bigint',
    uint8: 'smallint',
    uint16: 'int',
    uint32: 'bigint',
    uint64: 'decimal(20,0)',
    half: 'float',
    string: 'string',
    fixed: 'binary',
    uuid: 'string',
    decimal76: 'decimal(76,38)',
    date: 'date',
    instant: 'timestamp',
    clock: 'timestamp_ntz',
    timeNanos: 'string',
    void: 'void',
  });
  expect(await typesIn(files['INT96 timestamps'].bytes)).toMatchObject({ clock: 'timestamp' });
  expect(await typesIn(files['nested values'].bytes)).toMatchObject({
    lists: 'array<array<string>>',
    maps: 'map<string,struct<x:bigint,tags:array<string>>>',
  });
});

test.each(Object.entries(CALENDARS))(
  'an early day keeps the date that %s wrote',
  async (name, [, date, day]) => {
    const [[days, time]] = await readRows(inputOf(NAME, files[name].bytes));
    expect([textOf(TYPES.date)(days), textOf(TYPES.timestamp)(time)]).toEqual([
      date,
      `${day} 00:00:00`,
    ]);
  },
);

test('a file may have no rows', async () => {
  expect(await readRows(inputOf(NAME, files.empty.bytes))).toEqual([]);
});

test.each(['encrypted', 'encryptedColumn'])('%s is refused by name', (name) =>
  expectRefused(files[name].bytes, /^it is encrypted$/),
);

test('LZO is refused by name', async () => {
  // In the footer, a column's codec follows its path.
  const bytes = patched(files['the codec snappy'].bytes, '\x02id\x15\x02', '\x02id\x15\x06');
  await expectRefused(bytes, /compressed with LZO/);
});

test("a page's checksum is checked", async () => {
  const bytes = patched(files['checksums and indexes'].bytes, 'quoted', 'quotes');
  await expectRefused(bytes, /Parquet data is damaged \(a page's checksum is wrong\)/);
});
