import { expect, test } from 'vitest';
import { addDigests } from '../../support/java-tool';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

async function prepare() {
  const target = await tables.create([100]);
  const written = await tables.write(target.source, {
    'a/part-0': { rows: [0, 50] },
    'a/part-1': { rows: [50, 200] },
  });
  return { target, written };
}

test('running: a second start attaches, also under another spelling', async () => {
  const { target, written } = await prepare();
  const { handle, release } = await loads.startUntil('splitFiles', target);

  const source = `hdfs://localhost${target.source}/`;
  const second = await loads.client.start({ source, table: `default:${target.table}` });
  const status = await loads.client.status(handle.id);
  release();

  expect(second).toMatchObject({ id: handle.id, attached: true });
  expect(status).toMatchObject({ state: 'running', progress: { phase: 'splitting', files: 2 } });
  expect(await second.result()).toEqual(await handle.result());
  await tables.expectHolds(target.table, written);
});

test.each(['groupOrSplit', 'splitFiles', 'tryAtomicRegionLoad', 'writeReceipt'])(
  'interrupted before %s: a new run resumes from the journal, and the old attempt does no harm',
  async (activity) => {
    const { target, written } = await prepare();
    const { handle, release } = await loads.startUntil(activity, target);
    await loads.temporal.workflow.getHandle(handle.id).terminate();
    expect(await failureOf(handle.result())).toMatchObject({ code: 'Cancelled' });

    const resumed = loads.client.load(target);
    release();

    expect((await resumed).totals).toMatchObject({ files: 2, cells: written.cells });
    await tables.expectHolds(target.table, written);
  },
);

test.each([false, true])(
  'finished and unchanged: nothing is loaded, and the date is given (keepSource %s)',
  async (keepSource) => {
    const { target, written } = await prepare();
    const first = await loads.client.load({ ...target, keepSource });

    const again = await loads.client.load(target);

    expect(again).toMatchObject({ outcome: 'already-loaded', finishedAt: first.finishedAt });
    await tables.expectHolds(target.table, written);
  },
);

test('finished, then truncated: it fails and points to --key, which loads again', async () => {
  const { target, written } = await prepare();
  await loads.client.load({ ...target, keepSource: true });
  await tables.java.truncateTable(target.table);

  const error = await failureOf(loads.client.load({ ...target, keepSource: true }));
  await loads.client.load({ ...target, key: 'second time' });

  expect(error).toMatchObject({ code: 'CellsMissing', message: expect.stringContaining('--key') });
  await tables.expectHolds(target.table, written);
});

test.each([false, true])(
  'new files, even under old names, are loaded and the old ones are not (keepSource %s)',
  async (keepSource) => {
    const { target, written } = await prepare();
    await loads.client.load({ ...target, keepSource });
    await tables.java.remove(`${target.source}/a/part-0`);
    const more = await tables.write(target.source, {
      'a/part-0': { rows: [200, 250] },
      'a/part-2': { rows: [250, 300] },
    });

    const result = await loads.client.load({ ...target, keepSource });

    expect(result.totals).toMatchObject({ files: 2, skipped: keepSource ? 1 : 0 });
    await tables.expectHolds(target.table, addDigests(written, more));
  },
);

test.each(['running', 'interrupted'])(
  'new files beside a load that is %s are loaded after it has finished',
  async (state) => {
    const { target, written } = await prepare();
    const { handle, release } = await loads.startUntil('splitFiles', target);
    const more = await tables.write(target.source, { 'a/part-0': { rows: [200, 250] } });
    if (state === 'interrupted') await loads.temporal.workflow.getHandle(handle.id).terminate();

    const second = await loads.client.start(target);
    release();

    const { totals, receipts } = await second.result();
    expect(totals.files).toBe(3);
    expect(receipts.map((path) => path.split('/').at(-2))).toEqual(['000001', '000002']);
    await tables.expectHolds(target.table, addDigests(written, more));
  },
);

test('a new file does not hide that the kept ones beside it were truncated away', async () => {
  const { target } = await prepare();
  await loads.client.load({ ...target, keepSource: true });
  await tables.java.truncateTable(target.table);
  await tables.write(target.source, { 'a/part-2': { rows: [250, 300] } });

  const { message } = await failureOf(loads.client.load({ ...target, keepSource: true }));

  expect(message).toMatch(/none of that load's sample cells is there now.*--key/);
  expect(await tables.java.storeFiles(target.table)).toEqual([]);
});

test('a resumed load succeeds although its emptied source has been removed', async () => {
  const { target, written } = await prepare();
  const { handle, release } = await loads.startUntil('splitFiles', target);
  await loads.temporal.workflow.getHandle(handle.id).terminate();
  await tables.java.remove(target.source);
  release();

  expect((await loads.client.load(target)).outcome).toBe('loaded');
  await tables.expectHolds(target.table, written);
});

test('a failure over newer files says that the resumed ones are loaded', async () => {
  const { target, written } = await prepare();
  const { handle, release } = await loads.startUntil('splitFiles', target);
  await tables.java.mkdirs(`${target.source}/_temporary`);
  const second = await loads.client.start(target);
  release();

  const { message } = await failureOf(second.result());

  expect(message).toMatch(/^The table now holds the 2 files .*receipt.json[^]*_temporary/);
  expect((await handle.result()).outcome).toBe('loaded');
  await tables.expectHolds(target.table, written);
});

test('no files, and the directory has changed: the producer wrote nothing', async () => {
  const { target } = await prepare();
  await loads.client.load(target);
  await tables.java.remove(target.source);
  await tables.java.writeFile(`${target.source}/_SUCCESS`, '');

  const { message } = await failureOf(loads.client.load(target));

  expect(message).toMatch(/no HFiles with cells, and it has changed since its last load/);
});

test('no files, and no receipt: an error, although another load took them', async () => {
  const { target } = await prepare();
  await loads.client.load(target);

  const { message } = await failureOf(loads.client.load({ ...target, key: 'another' }));

  expect(message).toMatch(/it holds no HFiles with cells\./);
});

test('two workflows with different IDs share one journal, and load each cell once', async () => {
  const { target, written } = await prepare();
  const run = (workflowId: string) =>
    loads.temporal.workflow.execute('hbaseBulkLoad', {
      workflowId,
      taskQueue: loads.taskQueue,
      args: [{ ...target, keepSource: true }],
    });

  const [one, other] = await Promise.all([run(`${target.table}-1`), run(`${target.table}-2`)]);

  expect(one.receipts).toEqual(other.receipts);
  await tables.expectHolds(target.table, written);
});
