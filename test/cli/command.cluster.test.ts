import { randomUUID } from 'node:crypto';
import { mkdir, open } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runCommand, startCommand } from '../support/command';
import { temporalAddress } from '../support/sandbox';
import { scratchDir, useTables } from '../support/tables';

const tables = useTables();

const remote = () => ({ env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() } });

async function prepare() {
  const target = await tables.create([100]);
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 200] } });
  const taskQueue = randomUUID();
  const load = ['load', target.source, target.table, '--task-queue', taskQueue];
  return { ...target, written, taskQueue, load };
}

async function startWorker(taskQueue: string) {
  const worker = startCommand(['worker', '--task-queue', taskQueue], remote());
  onTestFinished(() => void worker.child.kill('SIGKILL'));
  await worker.printed(/Ready for loads/);
  return worker;
}

describe('with a Temporal address', () => {
  test('load waits for a worker, and status follows it', async () => {
    const { table, written, taskQueue, load } = await prepare();

    const detached = await runCommand([...load, '--detach'], remote());
    const id = detached.stdout.trim();
    const waiting = await runCommand(['status', id], remote());
    const worker = await startWorker(taskQueue);
    const loaded = await runCommand([...load, '--json'], remote());
    const finished = await runCommand(['status', id, '--json'], remote());
    const listed = await runCommand(['status'], remote());
    worker.child.kill('SIGTERM');

    expect(detached.code).toBe(0);
    expect(detached.stderr).toMatch(
      /^Load: +load-.*\nCluster: .*\nUser: +loader.*\nTemporal: +\S+:\d+/m,
    );
    expect(waiting).toMatchObject({
      code: 4,
      stdout: expect.stringContaining('No worker is polling'),
    });
    expect(loaded.code).toBe(0);
    expect(JSON.parse(loaded.stdout)).toMatchObject({ id, totals: { cells: written.cells } });
    expect(finished.code).toBe(0);
    expect(JSON.parse(finished.stdout)).toMatchObject({ id, state: 'completed', table });
    expect(listed.stdout).toMatch(new RegExp(`${id} +completed`));
    await tables.expectHolds(table, written);

    const { code, stderr } = await worker.ended;
    expect(code).toBe(0);
    for (const line of stderr.trim().split('\n')) expect(JSON.parse(line)).toHaveProperty('msg');
  });

  test('SIGINT stops the waiting, and not the load', async () => {
    const { table, written, taskQueue, load } = await prepare();
    const command = startCommand(load, remote());
    const [, id] = await command.printed(/Load: +(\S+)/);
    await command.printed(/No worker is polling/);

    command.child.kill('SIGINT');

    expect(await command.ended).toMatchObject({
      code: 130,
      stderr: expect.stringContaining('The load goes on'),
    });
    await startWorker(taskQueue);
    await expect
      .poll(async () => (await runCommand(['status', id], remote())).code, { timeout: 60_000 })
      .toBe(0);
    await tables.expectHolds(table, written);
  });

  test('a plan, a failure and a local source', async () => {
    const { table, source, taskQueue, load } = await prepare();
    const cwd = await scratchDir();
    const written = await tables.write(`file://${cwd}/out`, { 'a/part': { rows: [0, 200] } });
    await startWorker(taskQueue);
    const queue = ['--task-queue', taskQueue];

    const plan = await runCommand([...load, '--dry-run'], remote());
    const failed = await runCommand(
      ['load', source, 'no_such_table', ...queue, '--json'],
      remote(),
    );
    const local = await runCommand(['load', './out', table, ...queue], { ...remote(), cwd });

    expect(plan.code).toBe(0);
    expect(plan.stdout).toMatch(/^Would load 1 file \(800 cells.*\n +split +a\/part .*2 regions/);
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('--create-table') });
    expect(JSON.parse(failed.stdout)).toMatchObject({
      outcome: 'failed',
      error: { code: 'ChecksFailed' },
    });
    expect(local.code).toBe(0);
    expect(local.stderr).toContain(
      'Note: Copying 1 file instead of moving, because the source is on the local disk.',
    );
    await tables.expectHolds(table, written);
  });
});

test('a bare path that exists only locally is told how to spell it', async () => {
  const cwd = await scratchDir();
  await mkdir(path.join(cwd, 'only-here'));
  const { code, stderr } = await runCommand(['load', 'only-here', 'any'], { ...remote(), cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining('write ./only-here')]);
});

test.each([
  [['load', '/in'], /it needs the source, and then the table/],
  [['load', '/in', 't', '--concurrency', '0'], /whole number/],
  [['load', '/in', 't', '--detach'], /--detach: the embedded Temporal/],
  [['load', '/in', 'bad name'], /not a legal HBase table name/],
  [['worker'], /no Temporal address is set/],
  [['lode'], /Did you mean load/],
])('%j is wrong usage', async (args, message) => {
  const env = { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: await scratchDir() };
  expect(await runCommand(args, { env })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

describe('inspect', () => {
  test('describes a file on HDFS, with its cells and a checksum pass', async () => {
    const { source } = tables.name();
    await tables.write(source, {
      'a/part': {
        rows: [5, 1005],
        compression: 'SNAPPY',
        encoding: 'FAST_DIFF',
        bloom: 'ROWCOL',
        tags: true,
      },
    });
    const inspect = (...flags) => runCommand(['inspect', `${source}/a/part`, ...flags], remote());

    const text = await inspect('--verify', '--cells', '2');
    const json = JSON.parse((await inspect('--cells', '--json')).stdout);

    expect(text.code).toBe(0);
    for (const line of [
      /^First key: +row0000000005\/a:q0\/1700000000000\/Put$/m,
      /^Last key: +row0000001004\/a:q3\//m,
      /^Compression: +SNAPPY\nEncoding: +FAST_DIFF$/m,
      /^Bloom filter: +ROWCOL, 4,000 keys/m,
      /^Verified: .* 4,000 cells are sound$/m,
      /\nrow0000000005\/a:q1\/1700000000000\/Put\t[a-z ]{100}\ttag 70=.*\n$/,
    ]) {
      expect(text.stdout).toMatch(line);
    }
    expect(json).toMatchObject({
      cellCount: 4000,
      bloom: { type: 'ROWCOL' },
      lastKey: { qualifier: '7133' },
    });
    expect(json.cells).toHaveLength(4000);
  });

  test('reads a local file without settings, and finds a flipped bit', async () => {
    const cwd = await scratchDir();
    await tables.write(`file://${cwd}`, { 'a/part': { rows: [0, 1000] } });
    const file = await open(path.join(cwd, 'a/part'), 'r+');
    await file.write('\0', 100_000).finally(() => file.close());

    expect((await runCommand(['inspect', './a/part'], { cwd })).code).toBe(0);
    expect(await runCommand(['inspect', './a/part', '--verify'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/a\/part.*offset 6\d{4}/),
    });
  });
});
