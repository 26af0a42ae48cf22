import { writeFile } from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { readRows } from '../../lib/hbase';
import { runCommand } from '../support/command';
import { prepareFiles, stored } from '../support/imports';
import { rowKey, TIMESTAMP } from '../support/java-tool';
import { useLoads } from '../support/loads';
import { temporalAddress } from '../support/sandbox';
import { scratchDir, useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();
let table: string;

const rows = (...args: string[]) => runCommand(['rows', ...args], { env: tables.sandbox.env });
const keysOf = async (...args: string[]) => {
  const { rows: found, more } = JSON.parse((await rows(table, '--json', ...args)).stdout);
  return [...found.map(({ row }) => row), ...(more ? ['…'] : [])];
};

beforeAll(async () => {
  const keys = ['61', '6100', '61ff', '61ff01', '62', 'ff', 'ffff0a'];
  const text = [...keys.map((key) => `${key},2,-7,é\n`), '61,1,5,old\n'].join('');
  const families = [{ name: 'd', maxVersions: 2 }, { name: 'e' }];
  const prepared = await prepareFiles(
    tables,
    { 'in.csv': text },
    { families, splitKeys: ['61ff', 'ff'] },
  );
  const cell = ['d:n=long_bytes($3)', 'd:x=decimal_bytes(-0.05)', 'e:t=$4'];
  await loads.client.import({ ...prepared.request, row: 'unhex($1)', cellTime: '$2', cell });
  ({ table } = prepared);
}, 240_000);

test('finds rows by key, prefix and range, across regions, up to a limit', async () => {
  expect(await keysOf('--key', 'a')).toEqual(['a']);
  expect(await keysOf('--prefix', 'a\\xff')).toEqual(['a\\xFF', 'a\\xFF\\x01']);
  expect(await keysOf('--prefix', '\\xFF')).toEqual(['\\xFF', '\\xFF\\xFF\\x0A']);
  expect(await keysOf('--from', 'a\\x00', '--to', 'b', '--limit', '3')).toEqual([
    'a\\x00',
    'a\\xFF',
    'a\\xFF\\x01',
  ]);
  expect(await keysOf('--limit', '2')).toEqual(['a', 'a\\x00', '…']);
  expect(await keysOf('--prefix', 'a', '--from', 'c')).toEqual([]);
});

test('prints escapes, or a column as its type, and says where it is not', async () => {
  const plain = await rows(table, '--key', 'a', '--column', 'e', '--column', 'd:n');
  const typed = await rows(
    table,
    '--key',
    'a',
    '--versions',
    '2',
    '--column',
    'd',
    '--as',
    'd:n=LONG',
    '--as',
    'd=decimal',
  );
  const wrong = await rows(table, '--key', 'b', '--as', 'd:n=int', '--as', 'e=text');

  expect(plain.stdout).toBe(`a\td:n\t2\t${'\\xFF'.repeat(7)}\\xF9\na\te:t\t2\t\\xC3\\xA9\n`);
  expect(typed.stdout).toBe('a\td:n\t2\t-7\na\td:n\t1\t5\na\td:x\t2\t-0.05\na\td:x\t1\t-0.05\n');
  expect(wrong).toMatchObject({ code: 0, stdout: expect.stringContaining('e:t\t2\té\n') });
  expect(wrong.stderr).toContain('d:n is not of type int in 1 cell');
});

test('names a missing table or family, and a disabled table', async () => {
  const disabled = await tables.create();
  await tables.java.disableTable(disabled.table);

  const ended = [
    await rows('no_such'),
    await rows(table, '--column', 'z'),
    await rows(disabled.table),
  ];

  expect(ended.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, expect.stringContaining('it does not exist')],
    [1, expect.stringContaining('family z does not exist')],
    [1, expect.stringContaining('it is disabled')],
  ]);
});

test('gives each row once while its region moves and splits', async () => {
  const target = await tables.create();
  await tables.write(target.source, { 'a/1': { rows: [0, 60] } });
  await loads.client.load(target);
  const scan = { startKey: '', endKey: '', columns: [], versions: 1, pageRows: 5 };

  const keys = [];
  for await (const { key } of readRows(
    loads.hbase,
    target.table,
    scan,
    new AbortController().signal,
  )) {
    keys.push(key.toString('hex'));
    if (keys.length === 7) await tables.java.moveRegion(target.table, rowKey(0));
    if (keys.length === 22) await tables.java.splitRegion(target.table, rowKey(40));
  }

  expect(keys).toEqual(Array.from({ length: 60 }, (_, i) => rowKey(i)));
});

test('a job file gives the input, and operands and flags override it', async () => {
  const { dir, table } = await prepareFiles(tables, { 'in.csv': 'k,v\n' });
  const file = `${await scratchDir()}/job.json`;
  const job = {
    $schema: 'x',
    inputs: [dir],
    table,
    row: '$1',
    cell: ['d:a=$2'],
    timestamp: 1,
    family: null,
  };
  await writeFile(file, `\ufeff${JSON.stringify(job, undefined, 2).replaceAll('\n', '\r\n')}`);
  const env = { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress() };
  const flags = ['--job', file, '--timestamp', `${TIMESTAMP}`, '--task-queue', loads.taskQueue];
  const other = await prepareFiles(tables, { 'in.csv': 'k2,v2\n' });

  const ended = [
    await runCommand(['import', ...flags], { env }),
    await runCommand(['import', other.dir, other.table, ...flags, '--cell', 'd:b=$2'], { env }),
  ];

  expect(ended).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(await tables.java.storedCells(table)).toEqual([stored('k', 'd:a', 'v')]);
  expect(await tables.java.storedCells(other.table)).toEqual([stored('k2', 'd:b', 'v2')]);
});
