import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guessRecordStart } from '../../../../lib/records/text/record-start';
import { type Dialect, RecordScanner } from '../../../../lib/records/text/scanner';
import { scannerOver } from '../../../../lib/records/text/syntax-scanner';

const RUNS = { seed: 6, numRuns: 3000 };
const CSV: Dialect = { format: 'csv', separator: 0x2c };
const TSV: Dialect = { format: 'tsv', separator: 0x09 };

const textOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((all) => all.join(''));
const value = textOf('a', 'é', '日', ' ', ',', ';', '"', '\n', '\r', '\r\n');
const field = fc.oneof(
  value.map((text) => `"${text.replaceAll('"', '""')}"`),
  textOf('a', 'é', ' ', '\t', 'a"'),
);
const wellFormed = fc
  .array(
    fc.tuple(fc.array(field, { minLength: 1, maxLength: 4 }), fc.constantFrom('\n', '\r\n', '\r')),
  )
  .map((records) => records.map(([fields, end]) => fields.join(',') + end).join(''));
const chunkBytes = fc.integer({ min: 1, max: 40 });

/** `undefined` if any record has a fault. */
function scan(dialect: Dialect, bytes: Buffer, step: number): Buffer[][] | undefined {
  const scanner = new RecordScanner(dialect);
  const records: Buffer[][] = [];
  for (let at = 0; !scanner.ended; at += step) {
    scanner.append(bytes.subarray(at, at + step));
    scanner.ended = at >= bytes.length;
    while (scanner.next()) {
      if (scanner.problem) return undefined;
      records.push(Array.from({ length: scanner.fieldCount }, (_, i) => copied(scanner, i)));
    }
  }
  return records;
}

function copied(scanner: RecordScanner, index: number): Buffer {
  const copy = Buffer.alloc(scanner.fieldLength(index) + 3);
  const end = scanner.copyField(index, new DataView(copy.buffer, copy.byteOffset), 0);
  expect(copy.subarray(0, end).equals(scanner.field(index))).toBe(true);
  return copy.subarray(0, end);
}

/** With `relax_quotes` it would also take a field that goes on after its closing quote. */
function reference(text: string): string[][] | undefined {
  const options = { relax_column_count: true, record_delimiter: ['\r\n', '\n', '\r'] };
  const fields = text.match(/"(?:[^"]|"")*(?:"(?!")[^,\r\n]*|$)|[^,\r\n]+/g) ?? [];
  try {
    for (const quoted of fields.filter((one) => one.startsWith('"'))) parse(quoted, options);
    return parse(text, { ...options, relax_quotes: true });
  } catch {
    return undefined;
  }
}

function expectAgreement(text: string, step: number) {
  const ours = scan(CSV, Buffer.from(text), step)?.map((fields) => fields.map(String));
  expect(ours).toEqual(reference(text));
}

test('well-formed CSV gives what csv-parse gives, wherever the chunks end', () => {
  fc.assert(
    fc.property(wellFormed, fc.boolean(), chunkBytes, (text, isCut, step) => {
      expect(reference(text)).toBeDefined();
      expectAgreement(isCut ? text.replace(/\r?\n$/, '') : text, step);
    }),
    { ...RUNS, numRuns: 500 },
  );
});

test('any text is accepted or refused as by csv-parse', () => {
  fc.assert(
    fc.property(textOf('a', 'b', ',', ',', '"', '""', '\n', '\r'), chunkBytes, expectAgreement),
    RUNS,
  );
});

test('a quote inside an unquoted field is text', () => {
  const records = scan(CSV, Buffer.from(`1,5'11" tall\n2,a ""b"",c"\n3, "d"\n`), 7)!;
  expect(records.map((fields) => fields.map(String))).toEqual([
    ['1', `5'11" tall`],
    ['2', 'a ""b""', 'c"'],
    ['3', ' "d"'],
  ]);
});

test('TSV keeps every byte, with any separator', () => {
  const separator = fc.nat(255).filter((byte) => byte !== 10 && byte !== 13);
  fc.assert(
    fc.property(
      fc.uint8Array({ maxLength: 300, size: 'max' }),
      separator,
      chunkBytes,
      (bytes, by, step) => {
        const lines = Buffer.from(bytes)
          .toString('latin1')
          .split(/\r\n|\r|\n/);
        if (lines.at(-1) === '') lines.pop();
        const records = scan({ ...TSV, separator: by }, Buffer.from(bytes), step)!;
        expect(records.map((fields) => fields.map((f) => f.toString('latin1')))).toEqual(
          lines.map((line) => line.split(String.fromCharCode(by))),
        );
      },
    ),
    { ...RUNS, numRuns: 500 },
  );
});

test('lines are counted as an editor shows them', () => {
  const scanner = scannerOver(CSV, Buffer.from('a\r\n"b\r\nc\nd\re"\n\nf'), true);
  const lines = [];
  while (scanner.next()) lines.push(scanner.line + 1);
  expect(lines).toEqual([1, 2, 6, 7]);
});

test('in TSV the guessed start of a record is always the first one after the offset', () => {
  fc.assert(
    fc.property(textOf('a', '\t', '"', '\n', '\r', '\r\n'), fc.nat(), (text, pick) => {
      fc.pre(text.length > 0);
      const [bytes, from] = [Buffer.from(text), pick % text.length];
      const scanner = scannerOver(TSV, bytes, true);
      while (scanner.offset <= from) scanner.next();
      expect(from + guessRecordStart(TSV, 2, bytes.subarray(from), true)!).toBe(scanner.offset);
    }),
    RUNS,
  );
});

test('in CSV the guess passes over line breaks that are inside quotes', () => {
  const bytes = Buffer.from('st line\nsecond, line\nthird"\nk2,"x"\nk3,"y\nz"\n');
  expect(guessRecordStart(CSV, 2, bytes, true)).toBe(bytes.indexOf('k2'));
});

test.each([
  ['bare quotes that end fields', 'in\n', 'k1,3"\nk2,4\nk3,5"\nk4,6\n'],
  ['a bare quote in every row', 'in\n', 'k1,3" tall\nk2,4" tall\n'],
  ['a last line of a value that looks like a row', 'in\nk0,x"\n', 'k1,3\nk2,"4"\n'],
])('the guess is right, and needs no more bytes, with %s', (_, before, rows) => {
  expect(guessRecordStart(CSV, 2, Buffer.from(before + rows), false)).toBe(before.length);
});
