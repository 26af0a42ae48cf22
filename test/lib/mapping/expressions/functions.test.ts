// What is ours alone, and a sample of what test/spark compares with Spark at length.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadRecord } from '../../../../lib/mapping/expressions/expression';
import { md5 } from '../../../../lib/mapping/expressions/md5';
import { ExpressionError } from '../../../../lib/mapping/expressions/syntax';
import { TYPES } from '../../../../lib/values/types';
import { array, decimal, evaluate } from '../harness';

const SEEDED = { seed: 14, numRuns: 300 };
const record = {
  s: 'aé😀z',
  n: '41',
  none: null,
  latin: Buffer.of(0x61, 0xe9),
  i: [TYPES.int, -2147483648],
  max: [TYPES.bigint, '9223372036854775807'],
  x: [TYPES.double, 2.5],
  huge: [TYPES.double, 1e308],
  price: [decimal(5, 2), '10.25'],
  at: [TYPES.timestamp, '2030-01-31 23:59:58.123456'],
  list: [array(TYPES.string), ['a', null, 'b']],
  nine: [TYPES.json, '9'],
  ten: [TYPES.json, '1e1'],
  word: [TYPES.json, '"9"'],
};

test.each([
  ['1 + 2 * 3 - -4 % 3', '8'],
  ['(1 + 2) * 3', '9'],
  ['10 - 2 - 3', '5'],
  ['7 / 2', '3.5'],
  ['-7 div 2', '-3'],
  ['pmod(-7, 3)', '2'],
  ['-9223372036854775808', '-9223372036854775808'],
  ['i * 2', '-4294967296'],
  ['abs(i)', '2147483648'],
  ['n + 1', '42'],
  ["'0.1' + '0.2'", '0.3'],
  ["' 9007199254740993 ' + 0", '9007199254740993'],
  ['price * price', '105.0625'],
  ['price / 3', '3.416667'],
  ['x * 2', '5.0'],
  ['none + 1', null],
  ["n > 5 and n < '5'", 'true'],
  ['nine < ten', 'true'],
  ['word < ten', 'false'],
  ['nine = 9.0', 'true'],
  ["at > '2030-01-31'", 'true'],
  ['NOT 1 = 2 AND 1 <> 1 OR 2 >= 2', 'true'],
  ['none = 1 and false', 'false'],
  ['none = 1 or false', null],
  ['none is null and s is not null', 'true'],
  ['n in (1, 41)', 'true'],
  ['n not in (1, null)', null],
  ['if(none = 1, 1, 2.5)', '2.5'],
  ['if(true, 1, long_bytes(s))', '1'],
  ['coalesce(none, n, 0)', '41'],
  ["nullif(n, '41')", null],
  ["'it''s' || \"\\t\\u00e9\\101\\\\\"", "it's\téA\\"],
  ['concat(s, 1, none)', null],
  ["concat_ws('-', none, 1, list, '')", '1-a-b-'],
  ["concat_ws('-', none)", ''],
  ['substr(s, 2, 2)', 'é😀'],
  ['substr(s, -2)', '😀z'],
  ['substr(s, -5, 2)', 'a'],
  ["lpad(s, 7, 'øx')", 'øxøaé😀z'],
  ['rpad(s, 3)', 'aé😀'],
  ['reverse(s)', 'z😀éa'],
  ['length(s)', '4'],
  ['upper(s)', 'AÉ😀Z'],
  ["trim('  à\\t ')", 'à\t'],
  ["replace('a.b..c', '.', '$&')", 'a$&b$&$&c'],
  ["hex(substr(concat(x'C3A9', s), 2, 2))", 'A961'],
  ['hex(reverse(int_bytes(50089)))', 'A9C30000'],
  ["hex(lpad(x'01', 3))", '000001'],
  ['hex(-1)', 'FFFFFFFFFFFFFFFF'],
  ["hex(unhex('abc'))", '0ABC'],
  ["unbase64('w6k')", 'é'],
  ["md5('abc')", '900150983cd24fb0d6963f7d28e17f72'],
  ['md5(41) = md5(n)', 'true'],
  ["sha1('abc')", 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ["substr(sha2('abc', 0), 1, 16)", 'ba7816bf8f01cfea'],
  ["crc32('123456789')", '3421780262'],
  ["java_hash('polygenelubricants')", '-2147483648'],
  ["hex(decimal_bytes('-1.28'))", '0000000280'],
  ["hex(long_bytes('1e3'))", '00000000000003E8'],
  ['unix_millis(at)', '1896134398123'],
  ["unix_millis('1969-12-31 23:59:59.9995')", '-1'],
  ["to_timestamp('2030-01-31T10:00:00+02:00')", '2030-01-31 08:00:00'],
  ["to_timestamp('31/jan/30 12:05 AM', 'dd/MMM/yy hh:mm a')", '2030-01-31 00:05:00'],
  ["to_timestamp(at, 'yyyy')", '2030-01-31 23:59:58.123456'],
  ['to_timestamp(1.5)', '1970-01-01 00:00:01.5'],
  ['timestamp_millis(n)', '1970-01-01 00:00:00.041'],
  ['date_format(at, "EEE D yyyyMMdd\'T\'HH:mm:ss.SSSXXX")', 'Thu 31 20300131T23:59:58.123Z'],
])('%s is %s', (expression, expected) => {
  expect(evaluate(expression, record)).toBe(expected);
});

test.each([
  ['max + 1', 'max + 1 does not fit in 64 bits'],
  ['n * max', 'n * max does not fit in 64 bits'],
  ['-(-max - 1)', '-(-max - 1) does not fit in 64 bits'],
  ['huge * 10', 'huge * 10 is out of the range of a double'],
  ['n / 0', 'n / 0 divides by zero'],
  ['pmod(i, 0)', 'pmod(i, 0) divides by zero'],
  ['price % 0', 'price % 0 divides by zero'],
  ['s + 1', 's is "aé😀z", which is not a number'],
  ['latin = 1', 'latin is "a\\xE9", which is not a number'],
  ["lpad(n, 41, 'é') + 1", `is "${'é'.repeat(29)}"…, which is not a number`],
  ['short_bytes(i)', 'i is "-2147483648", which does not fit in 16 bits'],
  ['long_bytes(price)', 'price is "10.25", which is not a whole number'],
  ['long_bytes(x)', 'x is "2.5", which is not exactly a whole number'],
  ['double_bytes(max)', 'max is "9223372036854775807", which a double cannot hold exactly'],
  ['float_bytes(huge)', 'huge is "1.0E308", which is out of the range of a float'],
  ['boolean_bytes(n)', 'n is "41", which is not true or false'],
  ['unhex(s)', 's is "aé😀z", which is not hexadecimal'],
  ['unbase64(s)', 's is "aé😀z", which is not base64'],
  ['upper(latin)', 'upper(latin) is given text that is not UTF-8'],
  ['java_hash(latin)', 'java_hash(latin) is given text that is not UTF-8'],
  ['sha2(s, n)', 'n is "41", which is not 224, 256, 384 or 512 bits'],
  ['to_timestamp(n)', 'n is "41", which is not like 2030-01-31'],
  ["to_timestamp(n, 'yyyy')", 'n is "41", which does not fit the pattern yyyy'],
  ["to_timestamp(n, 'dd')", 'n is "41", which names a day or a time that does not exist'],
  ['timestamp_millis(max)', 'timestamp_millis(max) does not fit in 64 bits'],
])('%s makes a bad row', (expression, reason) => {
  expect(() => evaluate(expression, record)).toThrow(BadRecord);
  expect(() => evaluate(expression, record)).toThrow(reason);
});

test.each([
  ['', 'it ends where a field, a value or a function is expected'],
  ['concat(s, n', 'it ends where ")" is expected'],
  ['s n', 'it has n at character 3, where an operator is expected'],
  ["s || 'open", 'the quote at character 6 is never closed'],
  ["'\\x01'", 'has \\x, which is no escape here'],
  ["x'0'", 'does not hold pairs of hexadecimal digits'],
  ['1e999', '1e999 is out of the range of a double'],
  ['$0', 'there is no field $0'],
  ['md6(s)', 'there is no function md6'],
  ['substr(s)', 'substr(s) has 1 argument, where substr takes 2 or 3'],
  ['at + 1', 'at has the type timestamp, where number is needed'],
  ['unix_millis(max)', 'max has the type bigint, where timestamp is needed'],
  ['if(true, at, 1)', 'cannot match timestamp with int'],
  ['list = list', 'cannot match array<string> with array<string>'],
  ['reverse(list)', 'reverse(list) cannot make an array'],
  ["i > 'many'", '"many" is not a number'],
  ['sha2(s, 128)', '"128" is not 224, 256, 384 or 512 bits'],
  ['date_format(at, s)', 'the pattern s is not text in quotes'],
  ["date_format(at, 'YYYY')", 'has YYYY, which is not supported'],
  ["to_timestamp(s, 'hh:mm')", 'times cannot be read by the pattern'],
  ["to_timestamp(s, 'HH h a')", 'times cannot be read by the pattern'],
])('%s is refused', (expression, reason) => {
  expect(() => evaluate(expression, record)).toThrow(ExpressionError);
  expect(() => evaluate(expression, record)).toThrow(reason);
});

test('integers are exact or overflow, whether they are typed or text', () => {
  const long = fc.oneof(
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.bigInt(-(2n ** 33n), 2n ** 33n),
  );
  const operators = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => a * b };
  const operator = fc.constantFrom(...Object.keys(operators));
  const type = fc.constantFrom(TYPES.bigint, TYPES.string);
  fc.assert(
    fc.property(long, operator, long, type, type, (a, op, b, typeOfA, typeOfB) => {
      const run = () => evaluate(`a ${op} b`, { a: [typeOfA, `${a}`], b: [typeOfB, `${b}`] });
      const exact = operators[op](a, b);
      if (exact >= -(2n ** 63n) && exact < 2n ** 63n) expect(run()).toBe(`${exact}`);
      else expect(run).toThrow(`a ${op} b does not fit in 64 bits`);
    }),
    SEEDED,
  );
});

test('decimals obey the laws of arithmetic to the last digit', () => {
  const number = fc.stringMatching(/^-?\d{1,15}\.\d{1,12}$/);
  const laws = '(a + b) * c = a * c + b * c and a - b + b = a and (a < b) = (a - b < 0)';
  fc.assert(
    fc.property(number, number, number, (a, b, c) => {
      const type = decimal(27, 12);
      expect(evaluate(laws, { a, b: [type, b], c })).toBe('true');
    }),
    SEEDED,
  );
});

test("md5 is OpenSSL's at every length around a block", () => {
  for (let length = 0; length < 200; length++) {
    const bytes = Buffer.from(Array.from({ length }, (_, i) => 251 * (i + length)));
    expect(md5(bytes.toString('latin1'))).toBe(createHash('md5').update(bytes).digest('hex'));
  }
});
