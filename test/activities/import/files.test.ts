// What the checks make of files and options, before any row is sorted.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { locateLocal } from '../../../lib/fs';
import { parseImportInput } from '../../../contract/parse-import-input';
import { walkInputs } from '../../../activities/import/plan/walk';
import { importName } from '../../../contract/load-name';
import { Findings } from '../../../activities/common/findings';
import { scratchDir } from '../../support/tables';

const { signal } = new AbortController();
const BY_PLACE = { columns: 'HBASE_ROW_KEY,d:name,d:city' };

async function walk(
  files: Record<string, string | Buffer>,
  inputs: string[],
  requireSuccess = false,
) {
  const dir = path.join(await scratchDir(), 'a[1]');
  for (const [name, contents] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(dir, name)), { recursive: true });
    await writeFile(path.join(dir, name), contents);
  }
  const findings = new Findings();
  const locations = await Promise.all(inputs.map((input) => locateLocal(`file://${dir}/${input}`)));
  const found = await walkInputs({ findings, signal }, locations, { requireSuccess });
  return { found, findings, names: found.map((file) => file.path.split('a[1]/')[1]) };
}

describe('inputs', () => {
  const files = Object.fromEntries(
    [
      'b.csv',
      'a.csv',
      'a*.csv',
      '.a.csv.crc',
      'day=1/_SUCCESS',
      'day=1/x.csv',
      'day=2/y.tsv',
      '_logs/z.csv',
    ].map((name) => [name, 'x']),
  );

  test.each([
    [['.'], ['a*.csv', 'a.csv', 'b.csv', 'day=1/x.csv', 'day=2/y.tsv']],
    [
      ['b.csv', '*.csv', 'b.csv'],
      ['b.csv', 'a*.csv', 'a.csv'],
    ],
    [['a*.csv'], ['a*.csv']],
    [['day={2,1}/*'], ['day=2/y.tsv', 'day=1/x.csv']],
    [['day=[12]'], ['day=1/x.csv', 'day=2/y.tsv']],
    [['**/?.csv'], ['a.csv', 'b.csv', 'day=1/x.csv']],
  ])('%j are listed in order, each file once', async (inputs, expected) => {
    const { names, findings } = await walk(files, inputs);
    expect([names, findings.problems]).toEqual([expected, []]);
  });

  test.each([
    [['day=1', 'day=1/*', 'day=1/x.csv'], undefined],
    [['day=*'], 'day=2: it has no _SUCCESS marker'],
    [['a.csv'], 'no _SUCCESS marker'],
    [['day=1', 'c*.csv'], 'c*.csv: no file or directory matches it'],
  ])('%j with a required marker', async (inputs, problem) => {
    const { findings } = await walk(files, inputs, true);
    expect(findings.problems).toEqual(problem ? [expect.stringContaining(problem)] : []);
  });

  test('a file that is still being copied is refused', async () => {
    const { findings } = await walk({ 'a._COPYING_': 'x' }, ['.']);
    expect(findings.problems).toEqual([expect.stringContaining('a copy to it has not finished')]);
  });

  test.each(['out', 'out/part-*'])('%s with a _temporary directory is refused', async (input) => {
    const { findings } = await walk(
      { 'out/part-0': 'x', 'out/part-1': 'x', 'out/_temporary/0': '' },
      [input],
    );
    expect(findings.problems).toEqual([expect.stringContaining('has not finished')]);
  });
});

describe('options', () => {
  test.each([
    [{}, 'exactly one way'],
    [{ ...BY_PLACE, mapper: 'm' }, 'exactly one way'],
    [{ rowKey: 'id' }, '--row-key and --family together'],
    [{ columns: 'd:a,d:b' }, 'HBASE_ROW_KEY is missing'],
    [{ columns: 'HBASE_ROW_KEY,d:a,d:a' }, 'd:a comes twice'],
    [{ columns: 'HBASE_ROW_KEY,,d:a' }, 'one of them is empty'],
    [{ columns: 'HBASE_ROW_KEY,d:a,HBASE_CELL_VISIBILITY' }, 'visibility labels'],
    [{ columns: 'HBASE_ROW_KEY,d:a,HBASE_ATTRIBUTES_KEY' }, 'operation attributes'],
    [{ ...BY_PLACE, separator: '|'.repeat(65) }, '1 to 64 bytes'],
    [{ ...BY_PLACE, encoding: 'klingon' }, 'no such encoding'],
    [{ ...BY_PLACE, output: '/out', verify: true }, 'nothing is loaded'],
    [{ ...BY_PLACE, colums: 'x' }, 'colums'],
  ])('%j are refused', (options, message) => {
    expect(() => parseImportInput({ inputs: ['/in'], table: 't', ...options })).toThrow(message);
  });

  test("an import's name never changes, and depends only on what decides its cells", () => {
    const input = { inputs: ['/in'], table: 't', ...BY_PLACE };
    const same = { ...input, header: false, maxBadRows: 9, concurrency: 1 };
    expect([importName('c1', input), importName('c1', same)]).toEqual(
      Array(2).fill('import-t-6fa5f9a7bac91566'),
    );
    for (const other of [{ key: 'k' }, { timestamp: 0 }, { skipEmpty: true }, { output: '/o' }]) {
      expect(importName('c1', { ...input, ...other })).not.toBe(importName('c1', input));
    }
  });
});
