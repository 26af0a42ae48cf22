// Sources that a RegionServer or a job for several tables has written.
import { expect, test } from 'vitest';
import { rowKey } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

const rows = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, i) => rowKey(from + i));
const flushed = (value: string, keys: string[], timestamp = 5) =>
  [
    { action: 'put', rows: keys, family: 'a', qualifier: 'q', timestamp, value },
    { action: 'flush' },
  ] as const;

/** Fills a table, and returns a copy of its directory. */
async function copyOf(spec, fill: (table: string) => Promise<unknown>) {
  const { table, source } = tables.name();
  await tables.java.createTable({ table, families: [{ name: 'a' }], ...spec });
  await fill(table);
  await tables.java.copy(await tables.dirOf(table), source);
  return { original: table, source, regionDirs: true };
}

test('of cells with one timestamp, the same one is served, also through cuts and merges', async () => {
  const { original, ...copy } = await copyOf({}, async (table) => {
    // By size alone, HBase would serve the smallest file's cell.
    await tables.java.operate(table, ...flushed('oldest', rows(0, 3)));
    await tables.write(`/tmp/${table}`, {
      'a/bulk': { rows: [1, 600], qualifierPrefix: 'q', timestamp: 5 },
    });
    await tables.writeCells(
      `/tmp/${table}/a/bulk-q`,
      [1, 2, 700].map((row) => ({ row, qualifier: 'q', timestamp: 5, value: 'loaded' })),
    );
    await loads.client.load({ table, source: `/tmp/${table}` });
    await tables.java.operate(
      table,
      ...flushed('newest', rows(2, 1000)),
      ...flushed('apart', rows(0, 100), 9).map((o) => ({ ...o, qualifier: 'later' })),
    );
  });
  const { table } = await tables.create([500]);

  const { files, verifiedCells } = await loads.client.load({ ...copy, table, verify: true });

  const valueOf = async (row: number) =>
    Buffer.from(
      (await tables.java.get(table, rowKey(row))).find((c) => c.qualifier === 'q').value,
      'hex',
    ).toString();
  expect(await Promise.all([0, 1, 2, 700].map(valueOf))).toEqual([
    'oldest',
    'loaded',
    'newest',
    'newest',
  ]);
  const served = await tables.java.digestScan(original);
  expect(await tables.java.digestScan(table)).toEqual(served);
  expect(verifiedCells).toBe(served.cells);
  expect(await tables.java.digestStoreFiles(table)).toEqual(
    await tables.java.digestStoreFiles(original),
  );
  // The file whose timestamps meet no other's is handed over as it is.
  expect(files.filter((file) => file.outcome === 'loaded')).toHaveLength(1);
  await tables.java.majorCompact(table);
  expect(await tables.java.digestScan(table)).toEqual(served);
});

test('verify fails if the table serves the cell that should have lost', async () => {
  const { source, regionDirs } = await copyOf({}, (table) =>
    tables.java.operate(table, ...flushed('old', rows(0, 1)), ...flushed('new', rows(0, 10))),
  );
  const { table } = await tables.create();
  loads.before('compareCells', () => tables.java.operate(table, ...flushed('old', rows(0, 1))));

  expect(
    (await failureOf(loads.client.load({ source, regionDirs, table, verify: true }))).message,
  ).toMatch(/lacked 1 cell of 10/);
});

test("a MOB family's pointers are refused, and its small values are loaded", async () => {
  const families = [{ name: 'a', attributes: { IS_MOB: 'true', MOB_THRESHOLD: '10' } }];
  const mob = async (value: string) => {
    const { source, regionDirs } = await copyOf({ families }, (table) =>
      tables.java.operate(table, ...flushed(value, rows(0, 5))),
    );
    return { source, regionDirs, table: (await tables.create()).table };
  };
  const [large, small] = await Promise.all([mob('longer than the threshold'), mob('short')]);

  const error = await failureOf(loads.client.load(large));
  await loads.client.load(small);

  expect(error.message).toMatch(/MOB family, and some cells hold the name of a file/);
  expect(await tables.java.storeFiles(large.table)).toEqual([]);
  expect((await tables.java.digestScan(small.table)).cells).toBe(5);
});

test('a new table gets the schema in .tabledesc, and says what it leaves out', async () => {
  const spec = {
    families: [
      { name: 'a', maxVersions: 100, bloom: 'ROWCOL', replicated: true },
      { name: 'empty', compression: 'GZ' },
    ],
    attributes: { MAX_FILESIZE: '123456789000' },
  };
  const { original, ...copy } = await copyOf(spec, (table) =>
    tables.java.operate(
      table,
      ...flushed('first', rows(0, 5), 1),
      ...flushed('second', rows(0, 5), 2),
    ),
  );
  const [{ table }, narrow] = [tables.name(), await tables.create()];

  const plan = await loads.client.plan({ ...copy, table: narrow.table });
  const { notices } = await loads.client.load({ ...copy, table, createTable: true });

  const [before, after] = await Promise.all(
    [original, table].map((t) => tables.java.describeTable(t)),
  );
  expect(after.families).toEqual(
    before.families.map((family) => ({ ...family, replicated: false })),
  );
  expect(after.attributes).toEqual(before.attributes);
  expect(notices).toContain(
    'The new table gets the schema in .tabledesc, without REPLICATION_SCOPE.',
  );
  expect((await tables.java.digestScan(table)).cells).toBe(10);
  expect(plan.notices).toContainEqual(expect.stringContaining('keeps 1 version here and kept 100'));
});

test('the output for several tables is refused as one, and its marker counts for each', async () => {
  const [first, second] = await Promise.all([tables.create(), tables.create()]);
  const dirOf = ({ table }) => `${first.source}/ns/${table}`;
  const written = await tables.write(dirOf(first), { 'a/part': { rows: [0, 10] } });
  await tables.write(dirOf(second), { 'a/part': { rows: [10, 20] } });
  const asOne = {
    source: `${first.source}/ns`,
    table: (await tables.create()).table,
    regionDirs: true,
  };
  const each = { source: dirOf(first), table: first.table, requireSuccess: true };

  const refused = await failureOf(loads.client.load(asOne));
  const unfinished = await failureOf(loads.client.load(each));
  await tables.java.writeFile(`${first.source}/_SUCCESS`, '');
  await loads.client.load(each);
  await tables.write(dirOf(first), { 'a/later': { rows: [20, 30] } });
  const outdated = await failureOf(loads.client.load(each));

  for (const { table } of [first, second])
    expect(refused.message).toMatch(new RegExp(`seem to be tables and not regions \\(.*${table}`));
  for (const { message } of [unfinished, outdated]) expect(message).toMatch(/no _SUCCESS marker/);
  await tables.expectHolds(first.table, written);
});

test('directories that are neither regions nor tables are loaded, with a notice', async () => {
  const target = await tables.create();
  await tables.write(`${target.source}/day=1`, { 'a/part': { rows: [0, 10] } });
  await tables.write(`${target.source}/day=2`, { 'a/part': { rows: [10, 20] } });

  const { notices, totals } = await loads.client.load({ ...target, regionDirs: true });

  expect(totals.cells).toBe(80);
  expect(notices).toContainEqual(
    expect.stringContaining('day=1, day=2 are not named like regions'),
  );
});
