import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pickPorts } from '../../lib/loopback-ports';
import { ROOT, runCommand, start, startCommand } from '../support/command';
import { prepareFiles } from '../support/imports';
import { scratchDir, useTables } from '../support/tables';
import { TemporalServer } from '../support/temporal-server';

const tables = useTables();
const SOON = { timeout: 60_000, interval: 500 };

test('a real Prometheus raises the alerts, and clears that for a stuck load after retry', async () => {
  const [dir, ports, temporal] = await Promise.all([
    scratchDir(),
    pickPorts(['worker', 'web']),
    TemporalServer.start(),
  ]);
  onTestFinished(() => temporal.stop());
  const options = { env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporal.address } };
  const run = (...args: string[]) => runCommand(args, options);
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [path.join(ROOT, 'deploy/prometheus-rules.yml')],
    scrape_configs: [
      { job_name: 'hbase-bulkload', static_configs: [{ targets: [`127.0.0.1:${ports.worker}`] }] },
    ],
  };
  await writeFile(`${dir}/prometheus.yml`, JSON.stringify(config));
  const prometheus = start(
    'prometheus',
    [
      `--web.listen-address=127.0.0.1:${ports.web}`,
      '--config.file=prometheus.yml',
      '--storage.tsdb.path=data',
    ],
    { cwd: dir },
  );
  const worker = startCommand(['worker', '--metrics', `127.0.0.1:${ports.worker}`], options);
  onTestFinished(async () => {
    for (const { child } of [prometheus, worker]) child.kill('SIGKILL');
    await prometheus.ended;
  });
  await prometheus.printed(/ready to receive/);
  async function query(expression: string) {
    const url = `http://127.0.0.1:${ports.web}/api/v1/query?query=${encodeURIComponent(expression)}`;
    return (await (await fetch(url)).json()).data.result;
  }
  const firing = async () =>
    (await query('ALERTS{alertstate="firing"}'))
      .map(({ metric }) => `${metric.alertname} ${metric.table}`)
      .sort();

  const { target, mend } = await tables.prepareStuck();
  const stuck = await run('load', target.source, target.table, '--json');
  expect(stuck.code).toBe(3);
  const files = { good: 'r\t1\nbad\n', 'bad.parquet': 'torn', 'later.tmp': 's\t1\n' };
  const { dir: landing, table } = await prepareFiles(tables, files);
  const importing = [
    'import',
    landing,
    table,
    '--columns',
    'HBASE_ROW_KEY,d:x',
    '--landing',
    '--min-age-seconds',
    '0',
  ];
  expect((await run(...importing)).code).toBe(1);
  expect(
    (await run(...importing, '--quarantine', `${landing}-bad`, '--max-bad-rows', '1')).code,
  ).toBe(0);

  const warnings = ['Failed', 'Quarantined', 'RejectedRows'].map(
    (name) => `HBaseBulkLoad${name} ${table}`,
  );
  await expect.poll(firing, SOON).toEqual([...warnings, `HBaseBulkLoadStuck ${target.table}`]);
  const [waiting] = await query('source:hbase_bulkload_oldest_waiting_seconds:latest');
  const [success] = await query('time() - table:hbase_bulkload_last_success_timestamp_seconds:max');
  for (const { metric, value } of [waiting, success]) {
    expect(metric.table).toBe(table);
    expect(Number(value[1])).toSatisfy((seconds: number) => seconds > 0 && seconds < 240);
  }

  await mend();
  expect((await run('retry', JSON.parse(stuck.stdout).id)).code).toBe(0);
  await expect.poll(firing, SOON).toEqual(warnings);
});
