// Spark writes through the Java libraries that Hive uses too, and they differ from Arrow's in their
// codecs' frames, their encodings and their calendars.
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fromByteString } from '../../../lib/values/byte-string';
import { textOf } from '../../../lib/values/format';
import type { Value } from '../../../lib/values/types';
import { rowsOf, runSql, SPARK_TEST } from '../../spark/spark';
import { inputOf, openRecords, readRows } from '../../support/records';

const ZONE = 'America/Los_Angeles';
const TIMES = [
  '0001-01-02 00:00:00',
  '1000-02-28 23:59:59.999999',
  '1582-10-04 12:00:00',
  '1582-10-16 12:00:00',
  '1850-06-01 12:00:00.5',
  '1899-12-31 12:00:00',
  '1900-01-02 00:00:00',
  '1969-12-31 23:59:58.001',
  '1970-01-01 00:00:00.000001',
  '2021-03-14 10:30:00',
  '2050-07-01 00:00:00.123456',
  '9999-12-31 00:00:00',
];
const TIME = `element_at(array('${TIMES.join("','")}'), int(id % ${TIMES.length}) + 1)`;
const SCALARS = {
  id: 'id',
  long: 'if(id % 5 = 0, null, xxhash64(id))',
  tiny: 'tinyint(id % 200 - 100)',
  flag: 'id % 3 = 0',
  ratio: 'id / 8',
  few: "concat('é', id % 7)",
  text: 'if(id % 11 = 0, null, md5(string(id)))',
  price: 'cast(hash(id) / 1000 as decimal(12,3))',
  wide: 'cast(xxhash64(id) as decimal(38,10))',
  day: `date(${TIME})`,
  clock: `cast(${TIME} as timestamp_ntz)`,
  instant: `timestamp(${TIME})`,
};
const NESTED = "if(id % 4 = 0, null, array(named_struct('m', map('k', array(id, id + 1)))))";

const LEGACY = ['datetime', 'int96'].map(
  (kind) => `set spark.sql.parquet.${kind}RebaseModeInWrite=LEGACY`,
);
/** A format, its options, and statements whose settings also hold for the later ones. */
const WRITES: [string, Record<string, string>, string[]?][] = [
  ['orc', { compression: 'zlib' }],
  ['orc', { compression: 'zstd' }],
  ['orc', { compression: 'lz4', 'orc.write.format': '0.11' }],
  ['parquet', { compression: 'snappy' }, LEGACY.map((set) => set.replace('LEGACY', 'CORRECTED'))],
  ['parquet', { compression: 'zstd', 'parquet.writer.version': 'v2' }, LEGACY],
  ['parquet', { compression: 'lz4' }, ['set spark.sql.parquet.writeLegacyFormat=true']],
  [
    'parquet',
    { compression: 'gzip' },
    ['set spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS'],
  ],
];

test(
  'the files that Spark writes in another zone have the values that it gave them',
  SPARK_TEST,
  async () => {
    const dir = await mkdtemp(path.join(tmpdir(), 'spark-files-'));
    vi.stubEnv('TZ', ZONE);
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await rm(dir, { recursive: true });
    });
    const columns = Object.entries(SCALARS).map(([name, value]) => `${value} as ${name}`);
    const select = (instant: string) => {
      const texts = Object.keys(SCALARS).map(
        (name) => `string(${name === 'instant' ? instant : name})`,
      );
      return `select ${texts}, to_json(nested) from input`;
    };
    const answers = await runSql(dir, [
      `create temporary view input as select ${columns}, ${NESTED} as nested from range(0, 3000, 1, 1)`,
      select('instant'),
      // ORC keeps what the writer's clock showed.
      select(`from_utc_timestamp(instant, '${ZONE}')`),
      ...WRITES.flatMap(([format, options, settings = []], i) => {
        const pairs = Object.entries(options).map(([name, value]) => `'${name}' '${value}'`);
        const write = `insert overwrite directory 'file://${dir}/${i}' using ${format} options (${pairs})`;
        return [...settings, `${write} select * from input`];
      }),
    ]);
    const [, parquet, orc] = answers.map(rowsOf);

    for (const [i, [format, options]] of WRITES.entries()) {
      const name = (await readdir(path.join(dir, String(i)))).find((one) =>
        one.startsWith('part'),
      )!;
      const input = inputOf('000000_0', await readFile(path.join(dir, String(i), name)));
      const texts = (await openRecords(input))!.fields.map(({ type }) => textOf(type));
      const rows = ((await readRows(input)) as Value[][]).map((row) =>
        row.map((value, index) => (value === null ? null : fromByteString(texts[index](value)))),
      );
      const expected = format === 'orc' ? orc : parquet;
      const differences = expected.flatMap((row, at) =>
        row.flatMap((text, index) =>
          rows[at]?.[index] === text ? [] : `${rows[at]?.[index]} for ${text}`,
        ),
      );
      expect
        .soft(
          [rows.length, ...new Set(differences)].slice(0, 20),
          `${format} ${options.compression}`,
        )
        .toEqual([3000]);
    }
  },
);
