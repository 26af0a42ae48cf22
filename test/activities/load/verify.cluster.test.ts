import { expect, test } from 'vitest';
import { writeHFile } from '../../support/hfile-memory';
import { rowKey } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

test("verify finds the receipt's samples, and fails once one of their rows is deleted", async () => {
  const target = await tables.create([100]);
  await tables.write(target.source, { 'a/all': { rows: [0, 200] } });
  const handle = await loads.client.start(target);
  await handle.result();

  const found = await loads.client.verify(handle.id);
  await tables.java.deleteRow(target.table, rowKey(99));
  const error = await failureOf(loads.client.verify(handle.id));

  expect(found).toMatchObject({
    samples: 2,
    notices: [expect.stringMatching(/stored twice.*overwritten/)],
  });
  expect(error).toMatchObject({
    code: 'VerifyFailed',
    message: expect.stringMatching(/lacks 1 of the 2 sample cells[^]*row0000000099\/a:q3/),
  });
});

test('verify needs only the journal, and no history in Temporal', async () => {
  const { target } = await tables.prepareAligned();
  const workflow = { workflowId: target.table, taskQueue: loads.taskQueue, args: [target] };
  const { receipts } = await loads.temporal.workflow.execute('hbaseBulkLoad', workflow);

  for (const id of [target.table, receipts[0].split('/').at(-3)]) {
    expect((await loads.client.verify(id)).samples).toBe(8);
  }
  expect((await failureOf(loads.client.verify('load-none'))).code).toBe('NotFound');
  expect((await failureOf(loads.client.verify('../other'))).code).toBe('InvalidInput');
});

test("every cell is compared, among the table's other cells and over many chunks", async () => {
  const target = await tables.create([10_000, 20_000], ['a', 'b']);
  await tables.write(target.source, {
    'a/before': { rows: [0, 30_000], qualifierPrefix: 'other', qualifiers: 1 },
  });
  await loads.client.load(target);
  const written = await tables.write(target.source, {
    'a/all': { rows: [0, 30_000], valueBytes: 8, compression: 'SNAPPY', encoding: 'FAST_DIFF' },
    'a/older': { rows: [5000, 25_000], valueBytes: 8, timestamp: 5 },
    'b/binary': { rows: ['00', '80ff', 'ff'], tags: true },
  });

  const { verifiedCells, notices } = await loads.client.load({ ...target, verify: true });

  expect(verifiedCells).toBe(written.cells);
  expect(notices).toContainEqual(expect.stringMatching(/stored twice.*written later/));
});

test('delete markers, empty values and keys that two files share are compared too', async () => {
  const target = await tables.create();
  const cell = (row: string, value: string, type = 'Put', qualifier = 'q') => ({
    ...{ row: Buffer.from(row), family: Buffer.from('a'), qualifier: Buffer.from(qualifier) },
    ...{ timestamp: 7n, type, value: Buffer.from(value) },
  });
  await tables.java.writeFile(
    `${target.source}/a/one`,
    await writeHFile([cell('1', '', 'DeleteFamily', ''), cell('2', 'x')]),
  );
  await tables.java.writeFile(
    `${target.source}/a/two`,
    await writeHFile([cell('1', 'hidden'), cell('2', 'y'), cell('3', '', 'Put', '')]),
  );

  expect((await loads.client.load({ ...target, verify: true })).verifiedCells).toBe(4);
});

test('markers that a compaction has dropped, and the cells that they deleted, fail nothing', async () => {
  const target = await tables.create();
  await tables.writeCells(
    `${target.source}/a/puts`,
    [1, 2, 3, 4].map((row) => ({ row, value: 'x' })),
  );
  await tables.writeCells(`${target.source}/a/deletes`, [
    { row: 1, type: 'DeleteFamily' },
    { row: 2, type: 'Delete' },
    { row: 3, type: 'DeleteColumn', timestamp: 5 },
  ]);
  loads.before('compareCells', () => tables.java.majorCompact(target.table));

  const { verifiedCells, notices } = await loads.client.load({ ...target, verify: true });

  expect(verifiedCells).toBe(2);
  expect(notices).toContainEqual(
    expect.stringContaining('Nothing can be concluded about 5 of the 7 cells'),
  );
});

test.each([
  [
    'is missing',
    (target) =>
      tables.java
        .deleteRow(target.table, rowKey(42))
        .then(() => tables.java.majorCompact(target.table)),
  ],
  [
    'has another value',
    async ({ source, table }) => {
      await tables.write(`${source}-2`, { 'a/row': { rows: [42, 43], seed: 1 } });
      await loads.client.load({ source: `${source}-2`, table });
    },
  ],
])('a row that %s fails the load, and every repeat of it', async (_, spoil) => {
  const target = await tables.create([100]);
  await tables.write(target.source, { 'a/all': { rows: [0, 200] } });
  loads.before('compareCells', () => spoil(target));

  const first = await failureOf(loads.client.load({ ...target, verify: true }));
  const again = await failureOf(loads.client.load(target));

  expect([first.code, again.code]).toEqual(['VerifyFailed', 'VerifyFailed']);
  expect(first.message).toMatch(/lacked 4 cells of 800 .* family "a" between rows "row0+" and/);
});
