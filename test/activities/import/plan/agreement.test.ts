// What the checks make of several files together, and the cells that they then give.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Findings } from '../../../../activities/common/findings';
import { readHeads } from '../../../../activities/import/plan/read-heads';
import { takeSample } from '../../../../activities/import/plan/sample';
import { refuseTables } from '../../../../activities/import/plan/table-formats';
import { importName } from '../../../../contract/load-name';
import { parseImportInput } from '../../../../contract/parse-import-input';
import { locateLocal } from '../../../../lib/fs';
import { printableKey } from '../../../../lib/hfile/format/keys';
import { FIELDS_KEY } from '../../../../lib/records/formats';
import { scratchDir } from '../../../support/tables';

/** As a file of rejected records has them. */
const typed = (types: object, ...records: string[]) => {
  const fields = Object.entries(types).map(([name, type]) => ({
    name,
    type: typeof type === 'string' ? { kind: type } : type,
  }));
  return [JSON.stringify({ [FIELDS_KEY]: fields }), ...records].join('\n');
};

async function plan(texts: Record<string, string>, options: object) {
  const dir = await scratchDir();
  const found = [];
  for (const [name, text] of Object.entries(texts)) {
    await mkdir(path.dirname(`${dir}/${name}`), { recursive: true });
    await writeFile(`${dir}/${name}`, text);
    const file = await locateLocal(`file://${dir}/${name}`);
    found.push({ ...file, identity: name, status: await file.fs.stat(file.path) });
  }
  const input = parseImportInput({ inputs: [dir], table: 't', ...options });
  const findings = new Findings();
  const cluster = { fileSystems: { resolve: (name) => locateLocal(name) } };
  const context = {
    cluster,
    findings,
    signal: new AbortController().signal,
    report: () => undefined,
  };
  const { files, layouts } = await readHeads(context, input, await refuseTables(context, found));
  findings.throwIfProblems(dir);
  const sample = await takeSample(context, {
    files,
    rules: { layouts, cellOptions: input, timestamp: 1 },
  });
  const cells = sample.firstCells.map(
    ({ row, qualifier, type, value }) =>
      `${row} ${qualifier}=${type === 'Put' ? printableKey(value) : type}`,
  );
  return { ...sample, cells, notices: findings.notices };
}

const SWAPPED = { 'a.csv': 'id,name\nk1,Ada\n', 'b.csv': 'name,id\nBob,k2\n' };
const COUNTER = { 'a.jsonl': '{"id":"k","n":5}\n' };

test.each([
  [SWAPPED, { header: true, row: '$1', cell: ['d:n=$2'] }, '"name" is its field 1, and field 2 of'],
  [SWAPPED, { header: true, fields: 'k,n', row: 'k', family: 'd' }, '"name" is its field 1'],
  [COUNTER, { row: '$1', family: 'd' }, 'names and no order'],
  [COUNTER, { row: 'id', family: 'd', deleteWhen: 'gone' }, 'declare it with --fields'],
  [COUNTER, { row: 'id', cell: ['d:n=coalesce(n, 0)'], values: 'binary' }, 'long_bytes'],
  [
    {
      a: typed({ id: 'string', n: 'int' }, '{"id":"a"}'),
      b: typed({ id: 'string', n: 'bigint' }, '{"id":"b"}'),
    },
    { rowKey: 'id', family: 'd', values: 'binary' },
    'would store its d:n as bigint',
  ],
  [{ 'base_1000005/000000_0': 'k\tv' }, { row: '$1', cell: ['d:v=$2'] }, 'a Hive ACID table'],
  [
    { 'delta_0000001_0000001_0000/HIVE_UNION_SUBDIR_1/0': 'k\tv' },
    { row: '$1', cell: ['d:v=$2'] },
    'a Hive ACID table',
  ],
])('files %# are refused', async (texts, options, reason) => {
  await expect(plan(texts, options)).rejects.toThrow(reason);
});

test.each([
  [
    'other names in the same places',
    { 'a.csv': '_col0,_col1\nk1,A\n', 'base_20300131/b.csv': 'id,name\nk2,B\n' },
    { header: true, fields: 'k,n', row: 'k', cell: ['d:n=n'] },
    ['k1 n=A', 'k2 n=B'],
  ],
  [
    "a file's own spelling of a key, and its own directory",
    { 'dt=1/a.jsonl': '{"id":"k1","name":"A","dt":"x"}', 'dt=2/b.jsonl': '{"id":"k2","Name":"B"}' },
    { row: 'id', cell: ['d:n=concat(name, dt)'] },
    ['k1 n=Ax', 'k2 n=B2'],
  ],
  [
    'a declared key that only a late record has',
    { 'a.jsonl': `${'{"id":"k"}\n'.repeat(1500)}{"id":"z","rare":1}\n` },
    { row: 'id', cell: ['d:r=rare'], fields: 'rare' },
    ['z r=1'],
  ],
  [
    'the members of a NULL struct, with the format of the rejected file',
    {
      a: typed(
        {
          id: 'string',
          at: { kind: 'struct', fields: [{ name: 'city', type: { kind: 'string' } }] },
        },
        '{"id":"k"}',
      ),
    },
    { row: 'id', cell: ['d:*=at'], onNull: 'delete', format: 'parquet' },
    ['k city=DeleteColumn'],
  ],
  [
    'a short row, which deletes nothing',
    { a: 'k\t\\N\n' },
    { columns: 'HBASE_ROW_KEY,d:a,d:b', minFields: 2, onNull: 'delete', null: '\\N' },
    ['k a=DeleteColumn'],
  ],
])('cells of %s', async (_, texts, options, cells) => {
  expect((await plan(texts, options)).cells).toEqual(cells);
});

test.each([
  ['$2 / 1', 'a double cannot hold exactly'],
  ['($2 + 0) / 2', 'a double cannot hold exactly'],
  ["replace($2, lpad($1, 251, 'a'))", 'more than 250 bytes'],
])('%s makes a bad row', async (expression, reason) => {
  const { firstBadRow } = await plan(
    { a: 'k\t9007199254740993\n' },
    { row: '$1', cell: [`d:a=${expression}`] },
  );

  expect(firstBadRow).toContain(reason);
});

test('choosing a separator hides no other warning', async () => {
  const { notices } = await plan(
    { 'a.csv': 'id;name\nk;v\n' },
    { columns: 'HBASE_ROW_KEY,d:name' },
  );

  expect(notices).toEqual([expect.stringMatching(/read with ';'.*header/)]);
});

test('a sample counts long qualifiers against its room', async () => {
  const cell = Array.from({ length: 10 }, (_, i) => `d:${'q'.repeat(3000)}${i}=$1`);
  const text = Array.from({ length: 5000 }, (_, i) => `${i}\n`).join('');

  expect((await plan({ a: text }, { row: '$1', cell })).records).toBeLessThan(1200);
});

test('a default that is spelled out makes no other import', () => {
  const input = { table: 't', inputs: ['/in'], row: 'id', family: 'd' };
  const defaults = { cell: [], onNull: 'skip', values: 'text', timeZone: 'UTC' };

  expect(importName('c', { ...input, ...defaults })).toBe(importName('c', input));
  expect(importName('c', { ...input, onNull: 'empty' })).not.toBe(importName('c', input));
});
