import { describe, expect, onTestFinished, test } from 'vitest';
import { pickPorts } from '../../lib/loopback-ports';
import { runCommand, startCommand } from '../support/command';
import { scratchDir, useTables } from '../support/tables';
import { TemporalServer } from '../support/temporal-server';

const tables = useTables();

async function prepareStuck() {
  const { target, written, mend } = await tables.prepareStuck();
  return { ...target, written, mend, load: ['load', target.source, target.table] };
}

async function ownTemporal(...settings: string[]) {
  const temporal = await TemporalServer.start(...settings);
  onTestFinished(() => temporal.stop());
  const options = { env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporal.address } };
  async function startWorker(...args: string[]) {
    const worker = startCommand(['worker', ...args], options);
    onTestFinished(() => void worker.child.kill('SIGKILL'));
    await worker.printed(/Ready for loads/);
  }
  return { temporal, startWorker, options, run: (...args: string[]) => runCommand(args, options) };
}

test(
  'with the embedded Temporal: stuck, paused, cancelled, retried and verified',
  { tags: 'long' },
  async () => {
    const { table, written, load, mend } = await prepareStuck();
    const env = { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: await scratchDir() };
    const run = (...args: string[]) => runCommand(args, { env });

    const stuck = await run(...load, '--json');
    const { id, outcome } = JSON.parse(stuck.stdout);
    expect([stuck.code, outcome]).toEqual([3, 'stuck']);
    const explanation =
      /Cause: .*name quota.*\nRemedy: Raise.*\nNot yet loaded.*8 files, kept in \S+\n {2}a\/0\n[^]*retry load-/;
    expect(stuck.stderr).toMatch(explanation);
    expect(await run('status', id)).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(explanation),
    });

    expect((await run('status', id)).stdout).not.toContain('No worker');
    expect((await run(...load, '--dry-run')).code).toBe(0);
    expect(JSON.parse((await run('status', '--json')).stdout).loads).toMatchObject([{ id }]);

    expect((await run('pause', id)).code).toBe(0);
    expect(await run('retry', id)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('it is paused'),
    });
    expect(await run('resume', id)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('it is stuck'),
    });
    expect(await run('cancel', id)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/8 files, kept in \//),
    });
    await mend();
    expect(await run('retry', id)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Loaded 8 files/),
    });
    expect(await run('verify', id)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('8 sample cells'),
    });
    await tables.expectHolds(table, written);
  },
);

test(
  'stuck loads are listed first, found by their search attributes, and counted',
  { tags: 'long' },
  async () => {
    const { temporal, startWorker, run } = await ownTemporal();
    const { port } = await pickPorts(['port']);
    await startWorker('--metrics', `127.0.0.1:${port}`);
    const stuck = await prepareStuck();
    const { target } = await tables.prepareAligned();

    const unregistered = await run(...stuck.load, '--search-attributes');
    const KEYWORD = 2;
    await temporal.client.connection.operatorService.addSearchAttributes({
      namespace: 'default',
      searchAttributes: { HBaseTable: KEYWORD, HBaseLoadState: KEYWORD },
    });
    await expect
      .poll(async () => (await run(...stuck.load, '--search-attributes')).code, { timeout: 30_000 })
      .toBe(3);
    await run('load', target.source, target.table);

    expect(unregistered).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Register HBaseTable'),
    });
    const { loads } = JSON.parse((await run('status', '--json')).stdout);
    expect(loads).toMatchObject([{ state: 'stuck', table: stuck.table }, { table: target.table }]);
    const query = `HBaseLoadState = 'stuck' AND HBaseTable = '${stuck.table}'`;
    expect((await temporal.client.workflow.count(query)).count).toBe(1);
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    expect(metrics).toMatch(
      new RegExp(`^hbase_bulkload_loaded_files{.*table="${target.table}".*} 8$`, 'm'),
    );
    expect(metrics).toMatch(/^hbase_bulkload_refusals{.*code="QuotaExceeded"/m);
    expect(metrics).toMatch(/^hbase_bulkload_stuck{.*code="QuotaExceeded".*} 1$/m);

    expect((await run('tune', loads[0].id, '--concurrency', '2')).code).toBe(0);
    expect((await run('tune', loads[0].id)).code).toBe(2);
    expect(await run('cancel', loads[0].id, '--discard')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Discarded what was not loaded of 8 files/),
    });
  },
);

test('a load that continues as new again and again keeps its limits, parks and finishes', async () => {
  const { temporal, startWorker, run } = await ownTemporal(
    'limit.historyCount.suggestContinueAsNew=20',
  );
  await startWorker();
  const { table, written, load, mend } = await prepareStuck();

  const { id } = JSON.parse((await run(...load, '--verify', '--json')).stdout);
  await run('tune', id, '--concurrency', '1');
  await mend();
  const retried = await run('retry', id);

  expect(retried).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('all 3,200 distinct cells'),
  });
  const progress = await temporal.client.workflow.getHandle(id).query('status');
  expect(progress.limits.concurrency).toBe(1);
  expect((await temporal.client.workflow.count()).count).toBeGreaterThan(3);
  await tables.expectHolds(table, written);
});

describe('doctor', () => {
  const outcomes = ({ stdout }) =>
    Object.fromEntries(
      JSON.parse(stdout).checks.map((c) => [c.name, c.outcome === 'failed' ? c.detail : c.outcome]),
    );

  test('names a missing worker, and passes once there is one', async () => {
    const { startWorker, run } = await ownTemporal();
    const { table } = await tables.create();

    const before = await run('doctor', '--work-dir', '/hbase/work', '--json');
    await startWorker();

    expect(before.code).toBe(1);
    expect(outcomes(before)).toMatchObject({
      Temporal: 'ok',
      Worker: expect.stringContaining('Start hbase-bulkload worker'),
      HBase: 'ok',
      Permissions: expect.stringMatching(/no permission.*--work-dir/),
    });
    await expect
      .poll(() => run('doctor', table), { timeout: 20_000 })
      .toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/^(ok .*\n){9}$/),
      });
  });

  test('names each server that is down, with a remedy', async () => {
    const { port } = await pickPorts(['port']);
    const env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: `127.0.0.1:${port}` };
    const elsewhere = [
      `hbase.zookeeper.property.clientPort=${port}`,
      `dfs.namenode.http-address=127.0.0.1:${port}`,
    ];

    const ended = await runCommand(
      ['doctor', '--json', ...elsewhere.flatMap((pair) => ['-D', pair])],
      { env },
    );

    expect(outcomes(ended)).toEqual({
      Temporal: expect.stringContaining('Check TEMPORAL_ADDRESS'),
      Worker: 'skipped',
      Settings: 'ok',
      ZooKeeper: expect.stringContaining('Check hbase.zookeeper.quorum'),
      HBase: 'skipped',
      WebHDFS: expect.stringContaining('Check that HDFS is up'),
      Permissions: 'skipped',
      DataNodes: 'skipped',
    });
  });

  test('names a DataNode that does not answer', async () => {
    const { sandbox } = tables;
    const env = { ...sandbox.env, HBASE_BULKLOAD_HOME: await scratchDir() };
    await sandbox.freeze('datanode');

    const quickly = ['-D', 'hbase.bulkload.webhdfs.timeout.ms=1500'];
    const ended = await runCommand(['doctor', '--json', ...quickly], { env }).finally(() =>
      sandbox.thaw('datanode'),
    );

    expect(outcomes(ended)).toMatchObject({
      WebHDFS: 'ok',
      DataNodes: expect.stringContaining("every DataNode's HTTP port"),
    });
  });
});

test(
  'a command says what it waits for while Temporal restarts or no worker polls',
  { tags: 'long' },
  async () => {
    const { temporal, startWorker, options } = await ownTemporal();
    const { target, written } = await tables.prepareAligned();
    const command = startCommand(['load', target.source, target.table], options);
    const verify = startCommand(['verify', 'load-none'], options);
    onTestFinished(() => [command, verify].forEach(({ child }) => child.kill('SIGKILL')));

    await command.printed(/No worker is polling/);
    await verify.printed(/Still waiting for a worker on task queue hbase-bulkload/);
    await temporal.kill();
    await command.printed(/Cannot read the progress: Temporal: it does not answer/);
    await temporal.restart();
    await startWorker();

    expect((await command.ended).code).toBe(0);
    await tables.expectHolds(target.table, written);
  },
);
