import { expect, test } from 'vitest';
import { holdOpen, prepareFiles, stored } from '../../support/imports';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();
const HDFS = { user: 'hdfs' };

async function prepare(files: Record<string, string>) {
  const { dir, table, request } = await prepareFiles(tables, files);
  const [archive, quarantine] = [`${dir}-done/deep`, `${dir}-bad`];
  const job = {
    ...request,
    columns: 'HBASE_ROW_KEY,d:x',
    landing: true,
    minAgeSeconds: 0,
    archive,
    quarantine,
  };
  /** Without each run's own directory. */
  const movedTo = async (to: string) =>
    (await tables.filesIn(to)).map((path) => path.replace(/^[^/]+\//, '')).sort();
  return { dir, table, job, movedTo };
}

test('an import takes, archives and quarantines, and leaves a file that is open', async () => {
  const files = {
    'a b&c': 'a\t1\n',
    'job/part': 'b\t1\n',
    'job/_SUCCESS': '',
    'sub/bad': 'c\t1\nbad\n',
  };
  const { dir, table, job, movedTo } = await prepare(files);
  await tables.java.chmod(dir, 0o750);
  const close = await holdOpen(tables, 'CREATE', `${dir}/slow`, 'slow\t1\n');

  expect((await loads.client.import({ ...job, minAgeSeconds: undefined })).outcome).toBe('empty');
  expect(await loads.client.import(job)).toMatchObject({
    outcome: 'loaded',
    quarantined: 1,
    waiting: 1,
  });
  expect(await tables.filesIn(dir)).toEqual(['slow']);
  expect(await movedTo(job.quarantine)).toEqual(['sub/_bad.reason.txt', 'sub/bad']);
  expect((await loads.hdfs.stat(job.archive)).mode).toBe(0o750);
  expect((await loads.hdfs.stat(`${dir}/sub`)).isEmpty).toBe(true);

  await close();
  await tables.java.writeFile(`${dir}/a b&c`, 'again\t1\n');
  await Promise.all([
    loads.client.import(job),
    loads.client.import({ ...job, inputs: [`${dir}/`], concurrency: 1 }),
  ]);
  expect(await movedTo(job.archive)).toEqual(['a b&c', 'a b&c', 'job/part', 'slow']);
  const cells = ['a', 'again', 'b', 'slow'].map((row) => stored(row, 'd:x', '1'));
  expect((await tables.java.storedCells(table)).sort()).toEqual(cells);
});

test('a disabled table quarantines nothing, and an idle run does not mind it', async () => {
  const { dir, table, job } = await prepare({ 'early.tmp': '' });
  await tables.java.disableTable(table);
  expect((await loads.client.import(job)).outcome).toBe('empty');
  await tables.java.writeFile(`${dir}/good`, 'a\t1\n');
  await tables.java.writeFile(`${dir}/bad.parquet`, 'torn');
  expect((await failureOf(loads.client.import(job))).message).toMatch(/disabled/);
  expect(await tables.java.exists(job.quarantine)).toBe(false);
});

test("another user's subdirectory is imported once, with a warning that it cannot be archived", async () => {
  const { dir, table, job } = await prepare({ 'theirs/a': 'a\t1\n' });
  await tables.java.chown(`${dir}/theirs`, 'hdfs:supergroup', HDFS);
  for (const outcome of ['loaded', 'empty']) {
    const notices = [expect.stringMatching(/^Could not move 1 file.*[pP]ermission/)];
    expect(await loads.client.import(job)).toMatchObject({ outcome, notices });
  }
  expect(await tables.java.storedCells(table)).toHaveLength(1);
});

test('a quarantine whose quota is used up makes the run stuck, with the file in its place', async () => {
  const { dir, job, movedTo } = await prepare({ good: 'a\t1\n', bad: 'b\t1\nbad\n' });
  await tables.java.mkdirs(job.quarantine);
  await tables.java.setNameQuota(job.quarantine, 2);
  const { id, obstacles } = await loads.untilStuck(job);
  expect([obstacles[0].code, await tables.filesIn(dir)]).toEqual([
    'QuotaExceeded',
    ['bad', 'good'],
  ]);
  await tables.java.setNameQuota(job.quarantine, -1);
  expect(await (await loads.client.retry(id)).result()).toMatchObject({
    outcome: 'loaded',
    quarantined: 1,
  });
  expect(await movedTo(job.quarantine)).toEqual(['_bad.reason.txt', 'bad']);
});

test('a load takes each batch, and quarantines one that is torn', async () => {
  const { source, table } = await tables.create([100]);
  const written = await tables.java.writeHFiles(
    [0, 1].map((i) => ({
      path: `${source}/${i}/a/part`,
      family: 'a',
      rows: { from: 150 * i, to: 150 * i + 150 },
    })),
  );
  await tables.write(`${source}/torn`, {
    'a/good': { rows: [400, 410] },
    'a/part': { rows: [500, 510] },
  });
  await tables.java.truncate(`${source}/torn/a/part`, 1000);
  const job = { source, table, landing: true, minAgeSeconds: 0, quarantine: `${source}/_bad` };
  expect(await loads.client.load(job)).toMatchObject({
    totals: { files: 2 },
    quarantined: 1,
    waiting: 0,
  });
  expect((await loads.hdfs.list(source)).map(({ name }) => name)).toEqual(['_bad']);
  await tables.expectHolds(table, written);
});

test('the file of an import that the table has lost stays, until a copy replaces it', async () => {
  const { dir, table, job } = await prepare({ a: 'a\t1\n' });
  loads.before('writeReceipt', () => tables.java.truncateTable(table));
  expect((await failureOf(loads.client.import(job))).code).toBe('TableReplaced');
  expect((await failureOf(loads.client.import(job))).message).toMatch(/\/a: its import failed/);
  await tables.java.remove(`${dir}/a`);
  await tables.java.writeFile(`${dir}/a`, 'a\t1\n');
  expect((await loads.client.import(job)).outcome).toBe('loaded');
  expect((await loads.client.history({ table })).runs).toMatchObject([
    { outcome: 'loaded' },
    { outcome: 'failed' },
  ]);
});
