// An expression is data that a stranger may send to a shared worker.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { parseCellRules } from '../../../../lib/mapping/cell-rules';
import { FUNCTIONS } from '../../../../lib/mapping/expressions/compile';
import { BadRecord } from '../../../../lib/mapping/expressions/expression';
import { ExpressionError } from '../../../../lib/mapping/expressions/syntax';
import { TYPES } from '../../../../lib/values/types';
import { ROOT } from '../../../support/command';
import { array, decimal, evaluate, evaluateBytes, map, mapRows, struct } from '../harness';

const TOO_MUCH = 'makes too much text for a record of this size';
const nested = (depth: number, wrap: (inner: string) => string, core = 's') =>
  Array.from({ length: depth }).reduce<string>(wrap, core);

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test('an expression has at most 1,000 parts, however deep', () => {
  expect(evaluate(nested(499, (inner) => `(${inner})`, '1'))).toBe('1');
  expect(evaluate(`${'not '.repeat(999)}true`)).toBe('false');
  expect(() => evaluate(`${'('.repeat(50_000)}1`)).toThrow('it has more than 1000 parts');
});

test('long text is parsed or refused without going over it again and again', () => {
  expect(evaluate(`length('${'\\n'.repeat(49_000)}')`)).toBe('49000');
  expect(() => evaluate("'\\".repeat(50_000))).toThrow('is never closed');
  expect(() => evaluate('9'.repeat(99_000))).toThrow('has more than 76 digits');
  expect(() => evaluate(`to_timestamp('', '${'-'.repeat(99_000)}')`)).toThrow('than 200 bytes');
  expect(() => parseCellRules({ cell: [`d:${"{''}".repeat(24_000)}`] })).toThrow('it is not like');
});

test.each([
  ['padding', "lpad(s, 2147483647, 'x')"],
  ['padding with one endless character', "rpad(s, 200000, trim(unhex(rpad('C0', 9000, '80'))))"],
  ['replacing', nested(9, (inner) => `replace(${inner}, 'a', '${'a'.repeat(20)}')`)],
  ['doubling', nested(40, (inner) => `hex(${inner})`)],
  ['a long separator', `concat_ws(lpad(s, 100000), ${Array(400).fill('s')})`],
  ['many parts that are each allowed', `concat(${Array(90).fill('md5(lpad(s, 9000))')})`],
])('text cannot be blown up by %s', (_, expression) => {
  expect(() => evaluate(expression, { s: 'aaa' })).toThrow(TOO_MUCH);
});

test('a record may grow with its size, but not with how often it is named', () => {
  const s = Buffer.alloc(1 << 20, 'a');
  const copies = (count: number) => `concat(${Array(count).fill('s')})`;

  expect(evaluateBytes(copies(16), { s })!.length).toBe(16 << 20);
  expect(() => evaluate(copies(17), { s })).toThrow(TOO_MUCH);
  const list = [array(TYPES.string), Array(2000).fill('x'.repeat(500))];
  expect(evaluate("length(concat_ws('', list, list))", { list })).toBe('2000000');
});

test('the allowance covers all the cells of a record, and starts again with the next', async () => {
  const cell = Array.from({ length: 30 }, (_, i) => `d:${i}=length(lpad('', n))`);
  const rows = [[8000], [9000], [8001]];
  const { cells, bad } = await mapRows({ n: TYPES.int }, rows, { row: 'n', cell });

  expect(cells).toHaveLength(60);
  expect(bad).toEqual([`lpad('', n) ${TOO_MUCH}`]);
});

test('a qualifier is bounded like any other text', async () => {
  const options = { row: "'k'", cell: [`d:${'{s}'.repeat(1000)}=1`] };

  expect(await mapRows({ s: TYPES.string }, [[Buffer.alloc(1 << 20)]], options)).toEqual({
    cells: [],
    bad: [`a qualifier ${TOO_MUCH}`],
  });
});

test('numbers cannot be blown up', () => {
  expect(() => evaluate('s + 1', { s: '1e999999999' })).toThrow('has more than 76 digits');
  expect(() => evaluate('s + 1', { s: '1e-999999999' })).toThrow('has more than 76 digits');
  expect(() => evaluate(Array(400).fill('s').join('*'), { s: '9.9' })).toThrow('than 76 digits');
});

test('nesting does not multiply the work', () => {
  expect(
    evaluate(
      nested(150, (inner) => `nullif(${inner}, 'b')`),
      { s: 'a' },
    ),
  ).toBe('a');
  expect(evaluate(nested(120, (inner) => `(${inner}) in (false, true)`, 'true'))).toBe('true');
});

test.each([
  'constructor',
  '__proto__',
  'toString',
  'eval',
  'now',
  'current_timestamp',
  'rand',
  'uuid',
])('%s is no function, field or member', (name) => {
  const record = { j: [TYPES.json, '{}'], m: [map(TYPES.string, TYPES.int), {}] };
  expect(() => evaluate(`${name}('1')`)).toThrow('there is no function');
  expect(() => evaluate(name, record)).toThrow('there is no field');
  expect(evaluate(`coalesce(j.${name}, m.${name})`, record)).toBeNull();
});

test('the code generates none, and has no clock and no randomness', () => {
  const files = ['lib/values', 'lib/mapping/expressions'].flatMap((dir) =>
    readdirSync(path.join(ROOT, dir)).map((name) => path.join(dir, name)),
  );
  const forbidden = /\beval\(|\bFunction\(|node:vm|Date\.now|new Date\(\)|random|toLocale/;

  expect(files.length).toBeGreaterThan(10);
  expect(files.filter((f) => forbidden.test(readFileSync(path.join(ROOT, f), 'utf8')))).toEqual([]);
});

test.each([
  ['Pacific/Kiritimati', '1999-07-01'],
  ['America/St_Johns', '2093-01-01'],
])("the worker's zone %s and its date %s change nothing", (zone, today) => {
  vi.stubEnv('TZ', zone);
  vi.useFakeTimers({ now: new Date(today) });
  const record = { s: '2030-07-01 00:30:00', day: [TYPES.date, '2030-07-01'] };
  const all =
    "concat_ws('|', unix_millis(s), date_format(day, 'd HH Z'), to_timestamp('99', 'yy'))";

  expect(new Date(2030, 0).getTimezoneOffset()).not.toBe(0);
  expect(evaluate(all, record)).toBe('1909096200000|1 00 +0000|2099-01-01 00:00:00');
  expect(evaluate(all, record, 'Europe/Oslo')).toBe('1909089000000|1 00 +0200|2099-01-01 00:00:00');
});

const anyRecord = {
  s: 'aé😀',
  n: '-7',
  bad: Buffer.of(0xff, 0x80, 0xc3),
  none: null,
  yes: [TYPES.boolean, true],
  t: [TYPES.tinyint, -128],
  l: [TYPES.bigint, '-9223372036854775808'],
  f: [TYPES.float, 'NaN'],
  x: [TYPES.double, -1e308],
  inf: [TYPES.double, 'Infinity'],
  p: [decimal(38, 10), '-9999999999999999999999999999.9999999999'],
  b: [TYPES.binary, Buffer.of(0)],
  d: [TYPES.date, '-5000000-01-01'],
  at: [TYPES.timestamp, '+290000000-01-01'],
  ntz: [TYPES.timestamp_ntz, '2030-03-31 02:30'],
  j: [TYPES.json, '{"a":1e400}'],
  a: [array(TYPES.string), ['x', null]],
  m: [map(TYPES.string, TYPES.int), { a: 1 }],
  r: [struct({ a: TYPES.int }), { a: null }],
};
const LITERALS = "null|0|-1|3|2147483647|0.5|1e0|''|'yyyy'|'2030-01-31'|x'00'|j.a|m.a|r.a".split(
  '|',
);

function expectOnlyOwnErrors(expression: string): void {
  try {
    const bytes = evaluateBytes(expression, anyRecord, 'Europe/Oslo');
    expect(evaluateBytes(expression, anyRecord, 'Europe/Oslo')).toEqual(bytes);
  } catch (error) {
    if (!(error instanceof ExpressionError || error instanceof BadRecord)) throw error;
  }
}

test('any function of any values gives a value, a bad row or a refusal', () => {
  const { call } = fc.letrec((tie) => ({
    argument: fc.oneof(
      { maxDepth: 2 },
      { arbitrary: fc.constantFrom(...Object.keys(anyRecord), ...LITERALS), weight: 4 },
      { arbitrary: tie('call'), weight: 1 },
    ),
    call: fc
      .tuple(
        fc.constantFrom(...FUNCTIONS),
        tie('argument'),
        tie('argument'),
        tie('argument'),
        fc.boolean(),
      )
      .map(([[name, { arity }], a, b, c, isLong]) => {
        if (/^(\W+|and|or|div|in)$/.test(name)) return `(${a} ${name} (${b}))`;
        return `${name}(${[a, b, c].slice(0, arity[Number(isLong)]).join()})`;
      }),
  }));
  fc.assert(fc.property(call, expectOnlyOwnErrors), { seed: 14, numRuns: 4000 });
});

test('so does any sequence of tokens', () => {
  const tokens = `( ) , . - * = || ' " \` \\ $ $1 s j 1 .5 e x not is null in if md5 é`.split(' ');
  const text = fc.array(fc.constantFrom(...tokens, ' '), { maxLength: 9 }).map((t) => t.join(''));
  fc.assert(fc.property(text, expectOnlyOwnErrors), { seed: 14, numRuns: 2000 });
});
