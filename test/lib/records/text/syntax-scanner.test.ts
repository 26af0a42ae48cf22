import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toByteString } from '../../../../lib/values/byte-string';
import { inputOf, openRecords, readRows } from '../../../support/records';

const SEED = 14;
const read = (text: string, options = {}, name = 'in') => readRows(inputOf(name, text), options);
const size = fc.integer({ min: 1, max: 50 });
const textOf = (pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((all) => all.join(''));
/** Each row begins with a key, so none is blank. */
const rowsOf = <T>(value: fc.Arbitrary<T>) =>
  fc
    .array(fc.tuple(value, value), { minLength: 1, maxLength: 20 })
    .map((rows) => rows.map((row, i) => [`k${i}`, ...row]));
const asBytes = (rows: (string | null)[][]) =>
  rows.map((row) => row.map((value) => value && toByteString(value)));

test.each([
  ['k1\x01\\N\x01c\n', { format: 'hive' }, [['k1', null, 'c']]],
  ['k,\\N,NULL\n', { format: 'hive', separator: ',', null: 'NULL' }, [['k', '\\N', null]]],
  ['k\t\t\\N\n', { null: '' }, [['k', null, '\\N']]],
  ['k,NULL,"NULL"\n', { format: 'csv', null: 'NULL' }, [['k', null, 'NULL']]],
  [
    'k\x01\\N\x01\\\\N\x01a\\\x01b\\n\n',
    { format: 'hive', escape: '\\' },
    [['k', null, '\\N', 'a\x01b\n']],
  ],
  [
    'a...1###b...2###',
    { separator: '...', recordSeparator: '###' },
    [
      ['a', '1'],
      ['b', '2'],
    ],
  ],
  [
    'a\t1\n2#b\t3#\r\n',
    { recordSeparator: '#' },
    [
      ['a', '1\n2'],
      ['b', '3'],
    ],
  ],
  ['1,"say \\"hi\\""\n', { format: 'csv', escape: '\\' }, [['1', 'say "hi"']]],
  [
    '1,"C:\\dir\\\\",a\\,b,"c""d"\n',
    { format: 'csv', escape: '\\' },
    [['1', 'C:\\dir\\', 'a,b', 'c"d']],
  ],
  ['1,"a""b"\n', { format: 'csv', escape: '"' }, [['1', 'a"b']]],
  ['1||"a||b"||c|d\n', { format: 'csv', separator: '||' }, [['1', 'a||b', 'c|d']]],
  ['k\ta\\', { escape: '\\' }, [['k', 'a\\']]],
])('%j is read with %j', async (text, options, rows) => {
  expect(await read(text, options)).toEqual(rows);
});

test('an escaped quote is a bad row without the option', async () => {
  const rows = await read('0,a\n1,"say \\"hi\\""\n', {}, 'in.csv');
  expect(rows).toEqual([['0', 'a'], 'field 2 goes on after its closing quote']);
});

test.each([[{ format: 'csv', separator: '"|' }], [{ format: 'csv', separator: '\\xfe' }]])(
  '%j is refused',
  async (options) => {
    await expect(read('a\n', options)).rejects.toThrow('cannot separate fields');
  },
);

test('a line break after each record separator gets a notice, and rejects end as records do', async () => {
  const { doubt, reader } = (await openRecords(inputOf('in', 'a\t1##\nb\t2##\n'), {
    recordSeparator: '##',
  }))!;
  expect(doubt).toContain('Add it to --record-separator');
  expect(String((await reader.describeRejects()).afterRecord)).toBe('##');
});

test(`escaped values come back, however the file is divided (seed ${SEED})`, async () => {
  const value = fc.option(textOf(['a', 'N', 'n', 'é', '|', '#', '\\', '\n', '\r', '\x01']));
  const separator = fc.constantFrom('\x01', '|', '||', '|\x01|');
  const recordSeparator = fc.constantFrom(undefined, '#', '###', '\r\n');
  const escaped = (text: string | null) => text?.replace(/[^aNné]/g, '\\$&') ?? '\\N';
  await fc.assert(
    fc.asyncProperty(
      rowsOf(value),
      separator,
      recordSeparator,
      size,
      size,
      async (rows, separator, recordSeparator, sliceBytes, chunkBytes) => {
        const text = rows
          .map((row) => row.map(escaped).join(separator) + (recordSeparator ?? '\n'))
          .join('');
        const options = { format: 'hive', escape: '\\', separator, recordSeparator, sliceBytes };
        expect(await readRows(inputOf('in', text, chunkBytes), options)).toEqual(asBytes(rows));
      },
    ),
    { seed: SEED, numRuns: 200 },
  );
});

test(`separators that overlap themselves divide as from the left (seed ${SEED})`, async () => {
  await fc.assert(
    fc.asyncProperty(
      rowsOf(textOf(['a', '.', '#', '\n'])),
      size,
      size,
      async (rows, sliceBytes, chunkBytes) => {
        const text = rows.map((row) => `${row.join('..')}x##`).join('');
        const expected = text
          .split('##')
          .map((record) => record.split('..'))
          .filter(
            (fields) => /[^\n]/.test(fields.join('')) || (fields.length > 1 && fields.join('')),
          );
        const options = { separator: '..', recordSeparator: '##', sliceBytes };
        expect(await readRows(inputOf('in', text, chunkBytes), options)).toEqual(expected);
      },
    ),
    { seed: SEED, numRuns: 200 },
  );
});

test(`CSV with an escape gives what csv-parse gives (seed ${SEED})`, async () => {
  const value = textOf(['a', 'é', ',', ';', '"', '\\', '\n', '#']).map(
    (text) => `"${text.replace(/["\\]/g, '\\$&')}"`,
  );
  await fc.assert(
    fc.asyncProperty(
      rowsOf(value),
      fc.constantFrom(',', ';;'),
      fc.constantFrom('\n', '##'),
      size,
      size,
      async (rows, separator, end, sliceBytes, chunkBytes) => {
        const text = rows.map((row) => row.join(separator) + end).join('');
        const expected = parse(text, { delimiter: separator, record_delimiter: end, escape: '\\' });
        const options = {
          separator,
          recordSeparator: end === '\n' ? undefined : end,
          escape: '\\',
          sliceBytes,
        };
        expect(await readRows(inputOf('in.csv', text, chunkBytes), options)).toEqual(
          asBytes(expected),
        );
      },
    ),
    { seed: SEED, numRuns: 200 },
  );
});
