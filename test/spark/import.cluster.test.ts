import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { binary, prepareFiles } from '../support/imports';
import { useLoads } from '../support/loads';
import { scratchDir, useTables } from '../support/tables';
import { SAMPLE_TYPES, sampleRows, SEED } from './sample';
import { rowsOf, runSql, SPARK_TEST, viewOf } from './spark';

const tables = useTables();
const loads = useLoads();

const FORMATS = ['parquet', 'orc'];
const ROWS = 3000;

/** The partitions' names need Hive's escapes, and one is NULL. */
const EVENTS = `select
  concat('é', coalesce(s, ''), id) as user_id, 1700000000000 + 977L * id as at_ms,
  l as clicks, i, small, yes, y, p, wide, b, day, ts, ntz,
  if(also, named_struct('city', u, 'since', day), null) as home,
  if(yes, map('a', m, 'ø', n), null) as counts,
  array(u, v) as tags,
  cast(date_add(date '2030-01-30', id % 2) as string) as dt,
  elt(1 + id % 3, 'Tromsø', 'a/b=c: 100%', null) as place
from input`;

/** Spark lacks our functions, so they are defined for it in its own SQL. */
const DEFINITIONS = [
  ...Object.entries({ short: 2, int: 4, long: 8 }).map(
    ([name, size]) =>
      `${name}_bytes(n bigint) returns binary return substr(unhex(lpad(hex(n), 16, '0')), -${size})`,
  ),
  "boolean_bytes(b boolean) returns binary return case b when true then x'FF' when false then x'00' end",
].map((definition) => `create temporary function ${definition}`);

const ROW =
  "concat(substr(md5(user_id), 1, 4), '|', user_id, '|', long_bytes(9223372036854775807 - at_ms))";
const CELL_TIME = 'at_ms + pmod(crc32(user_id), 1000)';
const CELLS = {
  clicks: 'long_bytes(clicks)',
  int: 'int_bytes(i)',
  short: 'short_bytes(small)',
  flag: 'boolean_bytes(yes)',
  millis: 'long_bytes(unix_millis(ts))',
  total: 'p * small',
  month: "date_format(day, 'yyyy-MM')",
  city: 'upper(home.city)',
  since: 'home.since',
  tags: "concat_ws('+', tags)",
  ...Object.fromEntries('y wide b day ts ntz dt place'.split(' ').map((name) => [name, name])),
};

test(
  `a table that Spark wrote gives the cells that Spark computes (seed ${SEED})`,
  SPARK_TEST,
  async () => {
    const dir = await scratchDir();
    const fixed = Object.entries(CELLS).map(([name, e]) => `'d:${name}', cast(${e} as string)`);
    const entries =
      "transform_keys(transform_values(counts, (k, n) -> string(n)), (k, n) -> 'm:' || k)";
    const cells = `map_concat(map(${fixed}), coalesce(${entries}, map()))`;
    const writing = FORMATS.map(
      (format) =>
        `create table events_${format} using ${format} partitioned by (dt, place)
       location 'file://${dir}/${format}' as ${EVENTS}`,
    );
    const computing = `select hex(key), hex(name), string(time), hex(value)
    from (select ${ROW} as key, ${CELL_TIME} as time, ${cells} as cells from (${EVENTS}))
    lateral view explode(cells) as name, value
    where value is not null`;
    const view = await viewOf(dir, SAMPLE_TYPES, sampleRows(ROWS));
    const answers = await runSql(dir, [...view, ...DEFINITIONS, ...writing, computing]);
    const shown = (hex) => binary(Buffer.from(hex, 'hex'));
    const expected = answers
      .map(rowsOf)
      .at(-1)!
      .map(
        ([row, column, time, value]) =>
          `${shown(row)}/${shown(column)}/${time}/Put=${shown(value)}`,
      )
      .sort();
    expect(expected.length).toBeGreaterThan(10 * ROWS);

    for (const format of FORMATS) {
      const files = await filesIn(path.join(dir, format));
      expect(Object.keys(files).filter((name) => name.endsWith(`.${format}`))).toHaveLength(6);
      const spec = { families: [{ name: 'd' }, { name: 'm' }], splitKeys: ['34', '38', '63'] };
      const { dir: source, table } = await prepareFiles(tables, files, spec);

      const result = await loads.client.import({
        inputs: [source],
        table,
        row: ROW,
        cell: [...Object.entries(CELLS).map(([name, e]) => `d:${name}=${e}`), 'm:*=counts'],
        cellTime: CELL_TIME,
      });

      expect(result.imported, format).toMatchObject({ files: 6, rowsImported: ROWS });
      expect((await tables.java.storedCells(table)).sort(), format).toEqual(expected);
    }
  },
);

/** With Spark's marker and its checksum files. */
async function filesIn(dir: string): Promise<Record<string, Buffer>> {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((e) => path.join(e.path, e.name));
  return Object.fromEntries(
    await Promise.all(files.map(async (file) => [path.relative(dir, file), await readFile(file)])),
  );
}
