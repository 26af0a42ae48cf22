import { expect, test } from 'vitest';
import type { BulkLoadRequest } from '../../../client';
import { failureOf, useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

/** The problems of a load that the checks must stop with the source untouched. */
async function problemsOf(request: BulkLoadRequest, code = 'ChecksFailed'): Promise<string[]> {
  const before = await tables.java.listRecursive(request.source, { user: 'hdfs' });
  const error = await failureOf(loads.client.load(request));
  expect(error.code, error.message).toBe(code);
  expect(await tables.java.listRecursive(request.source, { user: 'hdfs' })).toEqual(before);
  return error.message.split('\n  - ').slice(1);
}

const matching = (...patterns: RegExp[]) =>
  patterns.map((pattern) => expect.stringMatching(pattern));

test('every problem is reported at once, and nothing is loaded', async () => {
  const { java } = tables;
  const target = await tables.create([], ['a', 'b']);
  const { source } = target;
  await tables.write(source, {
    'a/good': { rows: [0, 10] },
    'a/truncated': { rows: [10, 1000] },
    'a/unreadable': { rows: [1000, 1010] },
    'unknown/part': { rows: [0, 10] },
  });
  await java.truncate(`${source}/a/truncated`, 100_000);
  await java.chmod(`${source}/a/unreadable`, 0o600);
  await java.chown(`${source}/a/unreadable`, 'producer');
  await java.writeFile(`${source}/a/notes.txt`, 'not an HFile');
  await java.writeFile(`${source}/a/zero`, '');
  await java.writeFile(`${source}/b/misplaced`, await java.readFile(`${source}/a/good`));
  await java.mkdirs(`${source}/_temporary/0`);

  expect(await problemsOf({ ...target, requireSuccess: true })).toEqual(
    matching(
      /_temporary: the job .* has not finished/,
      /a\/notes.txt: .*HFile/,
      /a\/truncated: .*truncated/,
      /a\/unreadable: user loader has no permission.*Grant/,
      /a\/zero: .*HFile/,
      /b\/misplaced: its cells belong to family "a", not "b"/,
      /no _SUCCESS marker/,
      /no column family "unknown"/,
    ),
  );
  expect(await java.storeFiles(target.table)).toEqual([]);
});

test("a served region's files are not taken from their table, even by a superuser", async () => {
  const origin = await tables.create();
  await tables.write(origin.source, { 'a/part': { rows: [0, 10] } });
  await loads.client.load(origin);
  const source = await tables.dirOf(origin.table, 0, '');

  const problems = await problemsOf({ source, table: origin.table, cluster: 'superuser' });

  expect(problems).toContainEqual(expect.stringContaining("among HBase's own tables"));
});

test('a missing table and a disabled one', async () => {
  const target = tables.name();
  await tables.write(target.source, { 'a/part': { rows: [0, 10] } });
  expect(await problemsOf(target)).toEqual(matching(/does not exist.*--create-table/));

  await tables.create([], ['a'], target);
  await tables.java.disableTable(target.table);
  expect(await problemsOf(target)).toEqual(matching(/it is disabled. Enable it/));
});

test('a directory one level too high or too low names the right one', async () => {
  const { table, source } = await tables.create();
  await tables.write(`${source}/out`, { 'a/part': { rows: [0, 10] } });
  const hint = new RegExp(`the source may be ${source}/out\\.$`);

  expect(await problemsOf({ table, source })).toEqual(matching(hint));
  expect(await problemsOf({ table, source: `${source}/out/a` })).toEqual(matching(hint));
});

test('an empty directory, one with only markers and empty HFiles, and a missing one', async () => {
  const target = await tables.create();
  await tables.java.mkdirs(target.source);
  expect(await problemsOf(target, 'NoFiles')).toEqual(matching(/holds no HFiles with cells/));

  await tables.write(target.source, { 'a/empty': { rows: [] } });
  await tables.java.writeFile(`${target.source}/_SUCCESS`, '');
  expect(await problemsOf(target, 'NoFiles')).toEqual(matching(/holds no HFiles with cells/));

  const error = await failureOf(loads.client.load({ ...target, source: `${target.source}/typo` }));
  expect(error.message).toContain('typo: no such directory');
});

test('permissions name the path, the user and the remedy', async () => {
  const { table } = await tables.create();
  const source = `/tmp/${table}`;
  await tables.write(source, { 'a/part': { rows: [0, 10], user: 'producer' } });
  await tables.java.chmod(`${source}/a/part`, 0o777, { user: 'producer' });

  expect(await problemsOf({ table, source, workDir: '/user/nobody/work' })).toEqual([
    `${source}/a: user loader has no permission to move files out of it. Give that user write access, or pass --keep-source to copy the files.`,
    expect.stringMatching(/^\/user: user loader has no permission .* Pass --work-dir/),
  ]);
});

test('what an interrupted stock loader left in .tmp is not passed over', async () => {
  const target = await tables.create();
  await tables.write(target.source, {
    'a/part': { rows: [0, 10] },
    'a/.tmp/half.top': { rows: [10, 20] },
  });
  expect(await problemsOf(target)).toEqual(matching(/a\/\.tmp: .*interrupted completebulkload/));
});

test('a missing _SUCCESS is only a notice by default', async () => {
  const target = await tables.create();
  await tables.write(target.source, { 'a/part': { rows: [0, 10] } });
  const { notices } = await loads.client.load(target);
  expect(notices).toEqual(matching(/no _SUCCESS marker/));
});

test.each([
  [{ clusterId: 'another' }, 'WrongCluster', /cluster another: the load is meant for it/],
  [{ cluster: 'typo' }, 'WrongCluster', /one of: default, superuser/],
  [{ keepsource: true }, 'InvalidInput', /keepsource/],
  [{ concurrency: 0 }, 'InvalidInput', /concurrency/],
  [{ table: 'no spaces' }, 'InvalidInput', /not a legal HBase table name/],
])('the worker refuses %o', async (fields, type, message) => {
  const target = tables.name();
  const error = await failureOf(
    loads.temporal.workflow.execute('hbaseBulkLoad', {
      workflowId: target.table,
      taskQueue: loads.taskQueue,
      args: [{ ...target, ...fields }],
    }),
  );
  expect(error.cause).toMatchObject({ type, message: expect.stringMatching(message) });
});
