import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readHead } from '../../../../lib/records';
import { fromByteString } from '../../../../lib/values/byte-string';
import { ANY_FIELDS, inputOf, openRecords, readRows } from '../../../support/records';

const SEED = 14;
const read = (text: string | Buffer, options = {}) => readRows(inputOf('in.jsonl', text), options);

test('values stay as they were written, and a field that a record lacks is NULL', async () => {
  const text =
    '{"id":9223372036854775807,"x":1.10}\n{ "y" : [1, {"a":"}"}], "id" : "k\\n", "x":null }\n';
  const { fields } = (await openRecords(inputOf('in.jsonl', text)))!;
  expect(fields).toEqual(['id', 'x', 'y'].map((name) => ({ name, type: { kind: 'json' } })));
  expect(await read(text)).toEqual([
    ['9223372036854775807', '1.10', null],
    ['"k\\n"', null, '[1, {"a":"}"}]'],
  ]);
});

test(`any objects come back, however the file is divided (seed ${SEED})`, async () => {
  const record = fc.record({
    a: fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }),
    'é\t"': fc.string(),
  });
  const size = fc.integer({ min: 5, max: 300 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(record, { minLength: 1 }),
      size,
      size,
      async (records, sliceBytes, chunkBytes) => {
        const input = inputOf(
          'in.ndjson',
          records.map((one) => JSON.stringify(one)).join('\n'),
          chunkBytes,
        );
        const rows = (await readRows(input, { sliceBytes })) as (string | null)[][];
        expect(rows.map((row) => row.map((json) => fromByteString(json ?? 'null')))).toEqual(
          records.map((one) => Object.values(one).map((value) => JSON.stringify(value))),
        );
      },
    ),
    { seed: SEED, numRuns: 100 },
  );
});

test.each([
  ['a byte-order mark, CRLF and blank lines', '\ufeff\r\n{"a":1}\r\n \t\r\n{"a":2}', {}],
  ['tabs', '\t{"a":\t1}\t\n{"a":2}\n', {}],
  ['gzip', gzipSync('{"a":1}\n{"a":2}\n'), {}],
  ['UTF-16', Buffer.from('\ufeff{"a":1}\n{"a":2}\n', 'utf16le'), { encoding: 'utf-16le' }],
  ['a title', 'Export\n{"a":1}\n{"a":2}\n', { skipLines: 1 }],
])('a file with %s is read', async (_, contents, options) => {
  expect(await read(contents, options)).toEqual([['1'], ['2']]);
});

test('a line that is no record is a bad row, and the next is read', async () => {
  const lines = ['{"a":1}', '{"a":', '[1]', '{"a":1,"a":2}', '{"a":"\xff"}', '{"a":2}'];
  expect(await read(Buffer.from(lines.join('\n'), 'latin1'))).toEqual([
    ['1'],
    expect.stringMatching(/^it is not JSON \(/),
    'it is not a JSON object',
    'it has the field "a" twice',
    expect.stringMatching(/^it is not UTF-8/),
    ['2'],
  ]);
});

test('a field that the first records lack is still given', async () => {
  const input = inputOf('in.jsonl', `${'{"a":1}\n'.repeat(1000)}{"late":true,"a":2}\n`);
  const slice = await (await openRecords(input))!.reader.openSlice({ from: 0, start: 0 });
  const others = [];
  for await (const batch of slice.batches(0))
    while (batch.next()) others.push(...batch.record.otherFields!());
  expect(others).toEqual([['late', 'true']]);
});

test.each([
  [
    '[{"a":1},{"a":2}]',
    {},
    "line 1: it is not a JSON object. Each line must hold one whole object. jq -c '.[]'",
  ],
  ['{\n  "a": 1\n}\n', {}, 'jq -c . of objects on several lines'],
  ['Export\n{"a":1}\n', {}, 'pass --skip-lines 1'],
  ['a\tb\n', {}, 'name its --format'],
  ['{"a":1}\n', { null: 'x' }, 'no use for --null'],
  [
    '{"hbase-bulkload.fields":[{"name":"a"}]}\n{"a":1}\n',
    {},
    'the types in its first line are damaged',
  ],
])('%j with %j is refused', async (text, options, message) => {
  await expect(read(text, options)).rejects.toThrow(message);
});

test('for a mapper or a list of columns it is text, unless the format is named', async () => {
  const input = inputOf('in.jsonl', '{"a":1}\n');
  const formatFor = async (needs: object, options = {}) =>
    (await readHead(input, options, { ...ANY_FIELDS, names: undefined, ...needs }))!.layout.format;
  expect([await formatFor({}), await formatFor({ isByPosition: true })]).toEqual(['tsv', 'tsv']);
  expect(await formatFor({}, { format: 'jsonl' })).toBe('jsonl');
  await expect(formatFor({ isByPosition: true }, { format: 'jsonl' })).rejects.toThrow(
    'have names and no order',
  );
});
