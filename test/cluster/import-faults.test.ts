import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runCommand, startCommand } from '../support/command';
import { prepareFiles, prepareSample, stored } from '../support/imports';
import { rowKey, TIMESTAMP } from '../support/java-tool';
import { failureOf, useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { scratchDir, useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

const columns = 'HBASE_ROW_KEY,d:v';
const sample = async (rows = 150) =>
  prepareSample(tables, rows, 'in.tsv', await tables.create([50], ['a', 'b']));

describe('bad rows', () => {
  const good = (from: number) =>
    Array.from({ length: 400 }, (_, i) => `k${from + i},"a\nb"\n`).join('');
  const text = `Title\nid,v\n${good(0)}short\n${good(400)},no key\nk,"x"y\n${good(800)}k,too,many`;
  const options = { columns, header: true, skipLines: 1, cluster: 'tiny' };

  test('stop the import by default, and else go to a file that can be mended and imported', async () => {
    const { dir, table, request } = await prepareFiles(tables, { 'in.csv': text });
    const run = (more: object) => loads.client.import({ ...request, ...options, ...more });

    const first = await failureOf(run({}));
    const tooMany = await failureOf(run({ maxBadRows: 3 }));
    expect(await tables.java.storeFiles(table)).toEqual([]);
    const { imported } = await run({ maxBadRows: 4 });

    expect(first).toMatchObject({
      code: 'BadRows',
      message: `${dir}/in.csv, line 803: it has 1 field where 2 are expected. Nothing was loaded. Mend it, or allow bad rows with --max-bad-rows.`,
    });
    expect(tooMany.message).toMatch(/line 803: .* first of more than 3 bad rows/);
    expect(imported).toMatchObject({ rowsRead: 1204, rowsImported: 1200, rowsRejected: 4 });
    const read = async (name: string) =>
      String(await tables.java.readFile(`${imported!.rejects[0]}/${name}`));
    expect(await read('00000-in.csv')).toBe('Title\nid,v\nshort\n,no key\nk,"x"y\nk,too,many\n');
    expect((await read('_reasons.tsv')).split('\n').map((line) => line.split('\t')[1])).toEqual([
      'line',
      '803',
      '1604',
      '1605',
      '2406',
      undefined,
    ]);

    await tables.java.writeFile(
      `${imported!.rejects[0]}/00000-in.csv`,
      'Title\nid,v\nshort,mended\n',
    );
    await run({ inputs: imported!.rejects });
    const cells = await tables.java.storedCells(table);
    expect([cells.length, cells.at(-1)]).toEqual([1201, stored('short', 'd:v', 'mended')]);
  });

  test.each([
    [
      'a quote that is never closed',
      'a,1\nb,"2\nc,3\nd,4\n',
      'line 2: the quote that opens field 2 is never closed',
    ],
    [
      'a stray quote over several lines',
      'a,1\nb,"2\nc,3\nd,"4"\n',
      'line 2: .* where it ends is not known',
    ],
    ['no good row', 'a\nb\n', 'line 1: .* No other row made a cell'],
  ])('%s fails whatever the limit', async (_, contents, message) => {
    const { table, request } = await prepareFiles(tables, { 'in.csv': contents });

    const error = await failureOf(loads.client.import({ ...request, columns, maxBadRows: 99 }));

    expect(error).toMatchObject({ code: 'BadRows', message: expect.stringMatching(message) });
    expect(await tables.java.storeFiles(table)).toEqual([]);
  });
});

test('a repeat imports only new files, and refuses one that has grown or shrunk', async () => {
  const { dir, table, request } = await prepareFiles(tables, { '1': 'a\t1\nb\t2\n' });
  const run = () => loads.client.import({ ...request, columns, timestamp: undefined });

  const first = await run();
  const again = await run();
  await tables.java.writeFile(`${dir}/2`, 'c\t3\n');
  const more = await run();
  await tables.java.truncate(`${dir}/1`, 4);
  const changed = await failureOf(run());

  expect(again).toMatchObject({ outcome: 'already-loaded', imported: first.imported });
  expect(more).toMatchObject({
    outcome: 'loaded',
    imported: { rowsRead: 1 },
    totals: { skipped: 1 },
  });
  expect(changed.message).toContain('has been changed in place since');
  const [before, after] = [first, more].map(({ imported }) => imported!.timestamp);
  expect(await tables.java.storedCells(table)).toEqual([
    `a/d:v/${before}/Put=1`,
    `b/d:v/${before}/Put=2`,
    `c/d:v/${after}/Put=3`,
  ]);
});

test.each(['sortRows', 'finishImport'])(
  'an input that is replaced before %s is noticed',
  async (activity) => {
    const { dir, table, request } = await prepareFiles(tables, { in: 'a\told\n' });
    loads.before(activity, () => tables.java.writeFile(`${dir}/in`, 'a\tnew\n'));

    const error = await failureOf(loads.client.import({ ...request, columns }));
    await loads.client.import({ ...request, columns });

    expect(error).toMatchObject({
      code: 'SourceChanged',
      message: expect.stringContaining(`${dir}/in: it was changed`),
    });
    expect(await tables.java.storedCells(table)).toEqual([stored('a', 'd:v', 'new')]);
  },
);

test('a cancelled import goes on where it stopped, with its timestamp, also after a region split', async () => {
  const { table, request, path: input } = await sample();
  const untimed = { ...request, timestamp: undefined };
  const { handle, release } = await loads.startUntil('writeHFiles', untimed);

  const { progress } = await loads.client.status(handle.id);
  const { unloaded } = await loads.client.cancel(handle.id);
  const cancelledMs = Date.now();
  release();
  await tables.java.splitRegion(table, rowKey(101));
  const result = await loads.client.import(untimed);

  expect(progress).toMatchObject({ phase: 'writing', phaseBytes: { total: expect.any(Number) } });
  expect(progress!.percent).toBeGreaterThanOrEqual(50);
  expect(unloaded).toMatchObject({ files: 1, paths: [input] });
  expect(await loads.activitiesOf(handle.id)).not.toContain('sortRows');
  expect(result.imported!.timestamp).toBeLessThan(cancelledMs);
  const cells = await tables.java.storedCells(table);
  expect([cells.length, new Set(cells).size]).toEqual([600, 600]);
  expect(cells.filter((cell) => !cell.includes(`/${result.imported!.timestamp}/`))).toEqual([]);
});

test(
  'an import that runs out of quota parks; discarded, it can be run afresh',
  { tags: 'long' },
  async () => {
    const { table, written, request } = await sample();
    const workDir = `/user/loader/${table}-work`;
    loads.before('sortRows', () => tables.java.setNameQuota(workDir, 1));

    const { id, obstacles } = await loads.untilStuck({ ...request, workDir });
    await tables.java.setNameQuota(workDir, -1);
    await loads.client.cancel(id, { discard: true });
    const left = await tables.filesIn(workDir);
    await loads.client.import({ ...request, workDir });

    expect(obstacles).toMatchObject([{ code: 'QuotaExceeded' }]);
    expect(left.map((name) => path.basename(name))).toEqual([
      'claim.json',
      'import.json',
      'receipt.json',
    ]);
    await tables.expectHolds(table, written);
  },
);

test('local files are uploaded by the client, and never read by a worker', async () => {
  const { table, request } = await prepareFiles(tables, {});
  const dir = await scratchDir();
  await writeFile(`${dir}/target`, Buffer.from('a,\x80 \xe9\n', 'latin1'));
  await symlink(`${dir}/target`, `${dir}/1.csv`);
  const local = { ...request, inputs: [`file://${dir}/*.csv`], columns, encoding: 'windows-1252' };
  const unaided = loads.temporal.workflow.execute('hbaseImport', {
    args: [local],
    taskQueue: loads.taskQueue,
    workflowId: table,
  });
  expect((await failureOf(unaided)).cause).toMatchObject({
    message: expect.stringContaining('no client has uploaded these'),
  });

  await loads.client.import(local);
  await writeFile(`${dir}/2.csv`, 'b,1\nbad\n');
  const failed = await failureOf(loads.client.import(local));
  await rm(`${dir}/2.csv`);
  const again = await loads.client.import(local);

  expect(failed.message).toContain(`file://${dir}/2.csv, line 2`);
  expect(again.outcome).toBe('already-loaded');
  expect(await tables.java.storedCells(table)).toEqual([stored('a', 'd:v', '€ é')]);
});

test('a local file that changes after its upload is neither passed over nor imported on top', async () => {
  const { table, request } = await prepareFiles(tables, {});
  const file = `${await scratchDir()}/in`;
  await writeFile(file, 'wrong\t1\n');
  const local = { ...request, inputs: [`file://${file}`], columns };
  const { handle, release } = await loads.startUntil('sortRows', local);
  await writeFile(file, 'mended\t1\n');

  const error = await failureOf(loads.client.import(local));
  await loads.client.cancel(handle.id, { discard: true });
  release();
  await loads.client.import(local);

  expect(error.message).toContain(`hbase-bulkload cancel ${handle.id} --discard`);
  expect(await tables.java.storedCells(table)).toEqual([stored('mended', 'd:v', '1')]);
});

test('two workers share an import, and neither uses its disk', async () => {
  const { table, written, path: input } = await sample(600);
  const [root, taskQueue] = [await scratchDir(), randomUUID()];
  await tables.java.copyToLocal(input, `${root}/in.tsv`);
  await writeFile(
    `${root}/mappers.mjs`,
    `export const plain = ({ fields: [row, ...values] }) =>
    values.map((value, i) => ({ row, family: 'ab'[i % 2], qualifier: 'q' + i, value }));`,
  );
  const env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() };
  const shared = ['--task-queue', taskQueue, '-D', 'hbase.bulkload.import.range.bytes=16384'];
  const workers = await Promise.all(
    ['one', 'two'].map(async (name) => {
      const cwd = `${root}/${name}`;
      await mkdir(cwd);
      const args = [
        'worker',
        ...shared,
        '--slots',
        '2',
        '--log-level',
        'debug',
        '--mappers',
        '../mappers.mjs',
      ];
      const worker = startCommand(args, { cwd, env: { ...env, TMPDIR: `${cwd}/missing` } });
      onTestFinished(() => void worker.child.kill('SIGKILL'));
      await worker.printed(/Ready for loads/);
      return worker;
    }),
  );

  const args = ['import', './in.tsv', table, '--mapper', 'plain', '--timestamp', `${TIMESTAMP}`];
  const { code, stdout, stderr } = await runCommand([...args, ...shared], { cwd: root, env });

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    new RegExp(`^Imported 600 rows of 1 file \\(68.4 kB\\) into ${table}: 2,400 cells`),
  );
  await tables.expectHolds(table, written);
  for (const worker of workers) {
    worker.child.kill();
    const ended = await worker.ended;
    expect(ended).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Sorting[^]*Writing HFiles/),
    });
  }
  expect([...(await readdir(`${root}/one`)), ...(await readdir(`${root}/two`))]).toEqual([]);
});
