import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { renderResult } from '../../../cli/output/render';
import type { Mapper } from '../../../worker';
import { prepareFiles } from '../../support/imports';
import { TIMESTAMP } from '../../support/java-tool';
import { useLoads } from '../../support/loads';
import { faultsBy } from '../../support/schemas';
import { useTables } from '../../support/tables';
import { convertedBytes } from '../../support/warehouse-files';

const dropping: Mapper = ({ fields: [row] }) => [{ row, family: 'd', type: 'DeleteFamily' }];

const tables = useTables();
const loads = useLoads({ dropping });

const QUARTERS = { splitKeys: ['4', '8', 'c'].map((key) => Buffer.from(key).toString('hex')) };
const lines = (length: number, line: (i: number) => string) =>
  Array.from({ length }, (_, i) => `${line(i)}\n`).join('');
const plan = (request) => loads.client.plan(request);

test('shows the format, the fields, the first cells and the spread, and changes nothing', async () => {
  const bytes = await convertedBytes(
    lines(4000, (i) => `user${i}\t${i}`),
    {
      format: 'parquet',
      schema: { id: 'string', clicks: 'int64' },
    },
  );
  const { dir, table, request } = await prepareFiles(
    tables,
    { 'dt=7/000000_0': bytes, 'dt=7/_SUCCESS': '' },
    QUARTERS,
  );
  const options = { ...request, workDir: `${dir}-work`, cell: ['d:n=int_bytes(clicks + dt)'] };

  const salted = await plan({ ...options, row: "concat(substr(md5(id), 1, 2), '|', id)" });
  const plain = await plan({ ...options, row: 'id' });

  expect(faultsBy('result.json', salted)).toEqual([]);
  expect(salted.notices).toEqual([]);
  const { spread, ...preview } = salted.imported.preview;
  expect(spread.map(({ startKey }) => startKey).sort()).toEqual(['', '4', '8', 'c']);
  for (const { rows } of spread) expect(Math.abs(rows - 1000)).toBeLessThan(100);
  expect(preview).toMatchObject({ sampledRows: 4000, regions: 4, cells: { length: 5 } });
  expect(renderResult(plain)).toContain(
    [
      'Format: parquet (1 file)',
      '  id string',
      '  clicks bigint',
      '  dt string (partition)',
      'First cells:',
      `  user0  d:n  ${TIMESTAMP}  \\x00\\x00\\x00\\x07`,
    ].join('\n'),
  );
  expect(plain.notices).toEqual([
    expect.stringMatching(/^100% .* one region of 4, which starts at "c"/),
  ]);
  expect([await tables.java.storedCells(table), await tables.java.exists(options.workDir)]).toEqual(
    [[], false],
  );
});

test('sorted input is sampled all over, or the warning says that it could not be', async () => {
  const text = lines(
    0x30000,
    (i) =>
      `${Math.floor(i / 3)
        .toString(16)
        .padStart(4, '0')}-${i}\tvalue`,
  );
  const { dir, request } = await prepareFiles(
    tables,
    { plain: text, 'packed.gz': gzipSync(text) },
    QUARTERS,
  );
  const of = (name) =>
    plan({ ...request, inputs: [`${dir}/${name}`], columns: 'HBASE_ROW_KEY,d:v' });

  const [plain, packed] = [await of('plain'), await of('packed.gz')];

  expect(plain).toMatchObject({
    notices: [],
    imported: { preview: { sampledRows: 20_000, spread: { length: 4 } } },
  });
  expect(packed.notices).toEqual([expect.stringContaining('The sample is from only 1 place')]);
});

test('warns of repeated keys and of bad rows, but not of a wide row', async () => {
  const { request } = await prepareFiles(tables, {
    in: 'a\tx\t1\na\ty\t2\nb\tx\tmany\n',
    _SUCCESS: '',
  });

  const repeating = await plan({ ...request, row: '$1', cell: ['d:n=long_bytes($3)'] });
  const wide = await plan({ ...request, row: '$1', cell: ['d:{$2}=$3'] });

  expect(repeating.notices).toEqual([
    expect.stringMatching(/^The sample has 1 bad row. The first is line 3 of .*"many"/),
    expect.stringMatching(/^Keys repeat: 1 of 2 sampled records .* d:n in row a\./),
  ]);
  expect(wide.notices).toEqual([]);
});

test("shows a mapper's cells, and the regions of a table that is still to be created", async () => {
  const { request } = await prepareFiles(tables, { in: 'a\nz\nzz\n' });
  const table = `${request.table}_new`;

  const { imported } = await plan({
    ...request,
    table,
    mapper: 'dropping',
    createTable: true,
    splitKey: ['m'],
  });

  expect(imported.preview.cells[0]).toMatchObject({ row: 'a', column: 'd:', type: 'DeleteFamily' });
  expect(imported.preview.spread).toEqual([
    { startKey: 'm', rows: 2 },
    { startKey: '', rows: 1 },
  ]);
  expect(await tables.java.tableExists(table)).toBe(false);
});

test('stays small however wide and long the records are', async () => {
  const names = Array.from({ length: 3000 }, (_, i) => `${'n'.repeat(10)}${i}`);
  const text = lines(3, (row) =>
    (row ? names.map((_, i) => (i < 9 ? `${row}é`.repeat(3000) : 'v')) : names).join('\t'),
  );
  const { request } = await prepareFiles(tables, { in: text });

  const result = await plan({ ...request, header: true, row: '$1', family: 'd' });

  expect(result.imported.preview.formats[0].fields.at(-1)).toBe('and 2,900 more fields');
  expect(JSON.stringify(result).length).toBeLessThan(50_000);
});
