import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { encodingOf, parseImportInput } from '../../../../contract/parse-import-input';
import { FieldMapping } from '../../../../lib/mapping/field-mapping';
import { readHead } from '../../../../lib/records';
import { inputOf } from '../../../support/records';

const BY_NAME = { header: true, rowKey: 'id', family: 'd' };
const BY_PLACE = { columns: 'HBASE_ROW_KEY,d:name,d:city' };
const CLEAN = 'id,name,city\n1,Zoë,Oslo\n2,Bo,Rome\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

async function check(contents: string | Buffer, options: object, name = 'in.csv') {
  const input = parseImportInput({ inputs: [name], table: 't', ...options });
  const mapping = new FieldMapping(input);
  const head = await readHead(
    inputOf(name, contents),
    { ...input, encoding: encodingOf(input) },
    mapping,
  );
  return (
    head && { ...head, layout: { ...head.layout, columns: mapping.columnsOf(head.layout.names) } }
  );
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
    expect(await check(contents, { ...BY_NAME, ...options })).toMatchObject({
      layout: { format: 'csv', columns: ['HBASE_ROW_KEY', 'd:name', 'd:city'] },
      doubt: undefined,
    });
  });

  describe.each([
    ['by name', BY_NAME],
    ['by place', { ...BY_PLACE, header: true }],
  ])('with columns %s', (_, options) => {
    test.each([
      [`People\n\n${CLEAN}`, 'If the first 2 lines are a title, pass --skip-lines 2'],
      [`People,,\n${CLEAN}`, '--skip-lines 1'],
      [`People,,\nMarch,,\n${CLEAN}`, '--skip-lines 2'],
      [`sep=;\n${CLEAN.replaceAll(',', ';')}`, "--separator ';' --skip-lines 1"],
      [utf16(`\ufeff${CLEAN}`), 'UTF-16LE. Pass --encoding utf-16le'],
      [utf16(CLEAN).swap16(), '--encoding utf-16be'],
    ])('%j names the option to use', async (contents, message) => {
      await expect(check(contents, options)).rejects.toThrow(new RegExp(message));
    });

    test.each([
      [';', "';'"],
      ['\t', "'\\t'"],
      ['|', "'|'"],
      ['\x01', "'\\x01'"],
    ])('%j is taken where commas do not fit, unless they are asked for', async (by, spelled) => {
      const contents = CLEAN.replaceAll(',', by).replace('Oslo', '1,5');
      expect(await check(contents, options)).toMatchObject({
        layout: { format: 'csv', separator: by.charCodeAt(0) },
        doubt: `it is read with ${spelled} between its fields, since commas do not fit`,
      });
      await expect(check(contents, { ...options, separator: ',' })).rejects.toThrow(
        `It fits with --separator ${spelled}`,
      );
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
    await expect(check(contents, options, name)).rejects.toThrow(message);
  });

  test('commas are kept where semicolons fit too, with a warning', async () => {
    expect(await check('a,b;c,d;e\nf,g;h,i;j\n', BY_PLACE)).toMatchObject({
      layout: { separator: 0x2c },
      doubt: expect.stringContaining("though ';' would fit too"),
    });
  });

  test('no separator is chosen where two others fit', async () => {
    await expect(check('a;b\tc;d\te\n', BY_PLACE)).rejects.toThrow('1 field where 3 are expected');
  });

  test('what is legal and seldom meant gets a notice', async () => {
    expect((await check(CLEAN, BY_PLACE))!.doubt).toMatch(/line 1 looks like a header.*--header/);
    expect((await check('1\t"a"\tb\n', BY_PLACE, 'in'))!.doubt).toContain('--format csv');
    expect((await check('1,\\N,b\n', BY_PLACE))!.doubt).toContain("--null '\\N'");
    expect((await check('People,,\n1,a,b\n', BY_PLACE))!.doubt).toContain('--skip-lines 1');
    expect((await check(CLEAN.replaceAll(',', ', '), BY_NAME))!.doubt).toContain('a space follows');
    expect((await check(CLEAN.replaceAll(',', ', '), BY_PLACE))!.doubt).toContain('--header');
  });

  test('a blank line is not taken for a row between tabs', async () => {
    expect(await check('\t \t\n', BY_PLACE)).toBeUndefined();
  });

  test.each(['', '\ufeff', '\n\n', 'id,name,city\r\n,,\r\n'])('%j has no rows', async (text) => {
    expect(await check(text, BY_NAME)).toBeUndefined();
  });
});
