// The commands schedule, history and prune, with a standing worker.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCommand, type Running, startCommand } from '../support/command';
import { prepareFiles } from '../support/imports';
import { useTables } from '../support/tables';
import { TemporalServer } from '../support/temporal-server';

const tables = useTables();
const SOON = { timeout: 90_000, interval: 1000 };
const COLUMNS = ['--columns', 'HBASE_ROW_KEY,d:x'];
let temporal: TemporalServer;
let worker: Running;
let env: NodeJS.ProcessEnv;

beforeAll(async () => {
  temporal = await TemporalServer.start();
  env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporal.address };
  worker = startCommand(['worker', '--allow-source', '/user/loader'], { env });
  await worker.printed(/Ready for loads/);
});
afterAll(async () => {
  worker.child.kill('SIGKILL');
  await temporal.stop();
});

const run = (...args: string[]) => runCommand(args, { env });
async function json(...args: string[]) {
  const { code, stdout, stderr } = await run(...args, '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
const listed = async (id: string) => (await json('schedule', 'list', id)).schedules[0];

test('a schedule takes what lands, and history and prune answer afterwards', async () => {
  const { dir, table } = await prepareFiles(tables, { good: 'a\t1\nb\t1\n', bad: 'c\t1\nbad\n' });
  const landing = ['--landing', '--min-age-seconds', '0', '--quarantine', `${dir}-bad`];
  const made = await json(
    'schedule',
    'create',
    table,
    '--every',
    '2s',
    'import',
    dir,
    table,
    ...COLUMNS,
    ...landing,
  );
  expect(made).toMatchObject({ id: table, when: 'every 2s', source: dir, table, state: 'active' });
  const history = async (...args: string[]) => (await json('history', table, ...args)).runs;
  await expect
    .poll(history, SOON)
    .toMatchObject([{ outcome: 'loaded', rows: 2 }, { outcome: 'quarantined' }]);
  await expect.poll(async () => (await listed(table)).last?.result.outcome, SOON).toBe('empty');
  await json('schedule', 'pause', table);

  expect((await run('schedule', 'list')).stdout).toMatch(
    new RegExp(`^${table} +paused +every 2s .* empty$`, 'm'),
  );
  expect((await run('history', table, '--file', 'good', '--since', '1h')).stdout).toMatch(
    new RegExp(
      `^STARTED.*\n20\\S+Z +import-${table}-\\w+ +2 +loader +${dir} +loaded +2 +2 +0 +[\\d.]+ s\n$`,
    ),
  );
  const before = await history();
  expect((await run('prune', table, '--older-than', '0s', '--dry-run')).stdout).toMatch(
    /^Would remove 2 journals/,
  );
  expect(await json('prune', table, '--older-than', '0s')).toMatchObject({ journals: 2 });
  expect([await history(), await history('--limit', '1')]).toEqual([before, before.slice(0, 1)]);
  await json('schedule', 'delete', table);
  expect(await run('schedule', 'trigger', table)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no such Schedule'),
  });
  expect(await tables.java.storedCells(table)).toHaveLength(2);
});

test("a path holds the run's date, in the schedule's zone, and can be backfilled", async () => {
  const days = ['02', '03', '04'];
  const files = Object.fromEntries(days.map((day) => [`2020/03/${day}/part`, `${day}\t1\n`]));
  const { dir, table } = await prepareFiles(tables, files);
  const times = ['--cron', '0 2 * * *', '--time-zone', 'asia/tokyo', '--paused'];
  await json(
    'schedule',
    'create',
    table,
    ...times,
    'import',
    `${dir}/{date-1d:yyyy/MM/dd}`,
    table,
    ...COLUMNS,
  );
  await json(
    'schedule',
    'backfill',
    table,
    '--from',
    '2020-03-02T02:00+09:00',
    '--to',
    '2020-03-05T02:00+09:00',
  );
  await expect
    .poll(async () => (await listed(table)).last?.result?.source, SOON)
    .toBe(`${dir}/2020/03/03`);
  expect((await tables.java.storedCells(table)).map((cell) => cell.slice(0, 2)).sort()).toEqual([
    '02',
    '03',
  ]);
  expect((await run('schedule', 'list', table)).stdout).toMatch(/its run \S+ failed.*2020\/03\/01/);
});

test('the list shows a stuck run that holds up the later ones', async () => {
  const { target, written, mend } = await tables.prepareStuck();
  const { source, table } = target;
  await json('schedule', 'create', '--every', '1s', table, 'load', source, table);
  await expect.poll(async () => (await listed(table)).running?.state, SOON).toBe('stuck');
  const { running, skipped } = await listed(table);
  await json('schedule', 'pause', table);
  expect(skipped).toBeGreaterThan(0);
  expect((await run('schedule', 'list', table)).stdout).toMatch(
    /held up[^]*holds up the later ones.\nCause: .*quota[^]*retry t/,
  );
  await mend();
  await json('retry', running.id);
  await json('schedule', 'trigger', table);
  await expect
    .poll(async () => (await listed(table)).last?.result.outcome, SOON)
    .toBe('already-loaded');
  await json('schedule', 'delete', table);
  await tables.expectHolds(table, written);
});

test('wrong use is refused by name, and the allow-list covers the archive', async () => {
  const job = ['load', '/user/loader/in', 't'];
  const create = (...args: string[]) => ['schedule', 'create', 'x', ...args];
  const cases = [
    [create(...job), /either --every or --cron/],
    [create('--every', '5', ...job), /not a duration/],
    [create('--cron', '61 * * * *', ...job), /Temporal refuses it.*[mM]inute/],
    [create('--cron', '@daily', '--time-zone', 'Mars', ...job), /no such zone/],
    [create('--every', '5m', 'load', './out', 't'), /local files/],
    [create('--every', '5m', 'load', '/in/{date:YYYY}', 't'), /not a date that a path can hold/],
    [create(...job, '--landing', '--every', '5m'), /--every: .* Put it before load/],
    [create('--landing', '--every', '5m', ...job), /options go after load or import/],
    [create('--every', '5m', 'status'), /needs load or import/],
    [['history', '--since', '01/02/2026'], /year first/],
    [['prune'], /--older-than/],
  ] as const;
  for (const [args, message] of cases) {
    expect(await run(...args), args.join(' ')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  }
  const { stderr } = await run(...job, '--landing', '--archive', '/elsewhere');
  expect(stderr).toMatch(/\/elsewhere: it is not below any of the worker's allowed sources/);
});
