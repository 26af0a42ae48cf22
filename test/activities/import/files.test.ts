// What the checks make of files and options, before any row is sorted.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { locateLocal } from '../../../lib/fs';
import { Head } from '../../../lib/records/text/head';
import { encodingOf, parseImportInput } from '../../../contract/parse-import-input';
import { checkHead } from '../../../lib/records/text/check-head';
import { parseSeparator } from '../../../lib/records/text/separator';
import { walkInputs } from '../../../activities/import/plan/walk';
import { importName } from '../../../contract/load-name';
import { Findings } from '../../../activities/common/findings';
import { scratchDir } from '../../support/tables';

const { signal } = new AbortController();
const BY_NAME = { header: true, rowKey: 'id', family: 'd' };
const BY_PLACE = { columns: 'HBASE_ROW_KEY,d:name,d:city' };
const CLEAN = 'id,name,city\n1,Zoë,Oslo\n2,Bo,Rome\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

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
  const found = await walkInputs(locations, requireSuccess, findings, signal);
  return { found, findings, names: found.map((file) => file.path.split('a[1]/')[1]) };
}

async function examine(contents: string | Buffer, options: object, name = 'in.csv') {
  const input = parseImportInput({ inputs: [name], table: 't', ...options });
  const [file] = (await walk({ [name]: contents }, [name])).found;
  return checkHead(name, await Head.read(file, encodingOf(input), signal), input);
}

describe('the top of a file', () => {
  test.each([
    ['clean', CLEAN, {}],
    ['with a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, {}],
    ['after blank lines and an empty row', `\n \n,,\n${CLEAN}`, {}],
    ['with quotes, spaces and another case', CLEAN.replace('id,name,city', '"ID", name ,city'), {}],
    ['gzipped under any name', gzipSync(CLEAN), {}],
    ['under a title', `Report "Q4\n\n${CLEAN}`, { skipLines: 1 }],
    ['in UTF-16', utf16(`\ufeff${CLEAN}`), { encoding: 'UTF-16' }],
    ['in UTF-16 and gzipped', gzipSync(utf16(CLEAN).swap16()), { encoding: 'utf-16be' }],
  ])('%s gives the same columns', async (_, contents, options) => {
    expect(await examine(contents, { ...BY_NAME, ...options })).toMatchObject({
      layout: { format: 'csv', columns: ['HBASE_ROW_KEY', 'd:name', 'd:city'] },
      doubt: undefined,
    });
  });

  describe.each([
    ['by name', BY_NAME],
    ['by place', { ...BY_PLACE, header: true }],
  ])('with columns %s', (_, options) => {
    test.each([
      [CLEAN.replaceAll(',', ';'), "line 1: .* It fits with --separator ';'"],
      [CLEAN.replaceAll(',', '\t'), "--separator '\\\\t'"],
      [CLEAN.replaceAll(',', '\x01'), "--separator '\\\\x01'"],
      [`People\n\n${CLEAN}`, 'If the first 2 lines are a title, pass --skip-lines 2'],
      [`People,,\n${CLEAN}`, '--skip-lines 1'],
      [`People,,\nMarch,,\n${CLEAN}`, '--skip-lines 2'],
      [`sep=;\n${CLEAN.replaceAll(',', ';')}`, "--separator ';' --skip-lines 1"],
      [utf16(`\ufeff${CLEAN}`), 'UTF-16LE. Pass --encoding utf-16le'],
      [utf16(CLEAN).swap16(), '--encoding utf-16be'],
    ])('%j names the option to use', async (contents, message) => {
      await expect(examine(contents, options)).rejects.toThrow(new RegExp(message));
    });
  });

  test.each([
    ['in.txt', CLEAN, BY_PLACE, "1 field where 3 are expected. It fits with --separator ','"],
    ['in.csv', 'id,a,a\n1,2,3\n', BY_NAME, 'the header has "a" twice'],
    ['in.csv', CLEAN, { ...BY_NAME, ignore: ['town'] }, 'no column "town", only "id", "name"'],
    ['in.csv', 'id,HBASE_CELL_VISIBILITY\n1,x\n', BY_NAME, 'visibility labels cannot be imported'],
    ['in.csv', Buffer.from('id,Straße\n1,x\n', 'latin1'), BY_NAME, '--encoding windows-1252'],
    ['in.csv', `\ufeff${CLEAN}`, { ...BY_NAME, encoding: 'latin1' }, 'Leave out --encoding'],
    ['in.csv.gz', gzipSync(CLEAN).subarray(0, 30), BY_NAME, 'its gzip data is damaged'],
    ['in.xlsx', 'PK', BY_NAME, 'export it as CSV or TSV'],
  ])('%s with %j is refused', async (name, contents, options, message) => {
    await expect(examine(contents, options, name)).rejects.toThrow(message);
  });

  test('what is legal and seldom meant gets a notice', async () => {
    expect((await examine(CLEAN, BY_PLACE))!.doubt).toMatch(/line 1 looks like a header.*--header/);
    expect((await examine('1\t"a"\tb\n', BY_PLACE, 'in'))!.doubt).toContain('--format csv');
    expect((await examine('People,,\n1,a,b\n', BY_PLACE))!.doubt).toContain('--skip-lines 1');
    expect((await examine(CLEAN.replaceAll(',', ', '), BY_NAME))!.doubt).toContain(
      'a space follows',
    );
    expect((await examine(CLEAN.replaceAll(',', ', '), BY_PLACE))!.doubt).toContain('--header');
  });

  test.each(['', '\ufeff', '\n\n', 'id,name,city\r\n,,\r\n'])('%j has no rows', async (text) => {
    expect(await examine(text, BY_NAME)).toBeUndefined();
  });
});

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
    [{ rowKey: 'id', family: 'd' }, '--header, --row-key and --family together'],
    [{ columns: 'd:a,d:b' }, 'HBASE_ROW_KEY is missing'],
    [{ columns: 'HBASE_ROW_KEY,d:a,d:a' }, 'd:a comes twice'],
    [{ columns: 'HBASE_ROW_KEY,,d:a' }, 'one of them is empty'],
    [{ columns: 'HBASE_ROW_KEY,d:a,HBASE_CELL_VISIBILITY' }, 'visibility labels'],
    [{ columns: 'HBASE_ROW_KEY,d:a,HBASE_ATTRIBUTES_KEY' }, 'operation attributes'],
    [{ ...BY_PLACE, separator: '||' }, 'a single byte'],
    [{ ...BY_PLACE, encoding: 'klingon' }, 'no such encoding'],
    [{ ...BY_PLACE, output: '/out', verify: true }, 'nothing is loaded'],
    [{ ...BY_PLACE, colums: 'x' }, 'colums'],
  ])('%j are refused', (options, message) => {
    expect(() => parseImportInput({ inputs: ['/in'], table: 't', ...options })).toThrow(message);
  });

  test('a separator has several spellings', () => {
    expect(['\x01', '\\x01', '\\001', '\\u0001', '0x1'].map(parseSeparator)).toEqual([
      1, 1, 1, 1, 1,
    ]);
    expect(['\t', '\\t', 'TAB', '\\xfe', '\\'].map(parseSeparator)).toEqual([9, 9, 9, 254, 92]);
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
