import { expect, test } from 'vitest';
import { FUNCTIONS } from '../../lib/mapping/expressions/compile';
import { BadRecord } from '../../lib/mapping/expressions/expression';
import { nodesIn, parseExpression } from '../../lib/mapping/expressions/syntax';
import { toBuffer } from '../../lib/values/byte-string';
import { compile, evaluate, fieldsOf, valueOf } from '../lib/mapping/harness';
import { scratchDir } from '../support/tables';
import { SAMPLE_TYPES, sampleRows, SEED } from './sample';
import { rowsOf, runSql, SPARK_TEST, viewOf } from './spark';

const pairs = (list: string) => list.split(', ').map((pair) => pair.split(' '));
const NUMBERS = pairs(
  'k i, k tiny, small k, k digits, p q, i q, p 7, 0.25 k, y i, y p, g y, g g, g small',
);
const COMPARED = pairs(
  'm n, l i, s u, u v, b c, p q, q m, x y, f x, x x, yes also, digits m, ts ntz, day ts, clock ts',
);

const CASTS = Object.keys(SAMPLE_TYPES);
const ARITHMETIC = [
  ...NUMBERS.flatMap(([a, b]) => [
    ...['+', '-', '*'].map((operator) => `${a} ${operator} ${b}`),
    ...['/', '%'].map((operator) => `${a} ${operator} nullif(${b}, 0)`),
    `pmod(${a}, nullif(${b}, 0))`,
  ]),
  ...['k', 'small + k', 'p', 'wide', 'f', 'x'].flatMap((a) => [`-(${a})`, `abs(${a})`]),
  ...['l div 1000', 'k div nullif(m, 0)', 'p div nullif(q, 0)', 'l % 10', 'pmod(l, 16)', 'x % 3'],
  ...[
    'p / 3',
    'wide / 7',
    '(p + q) / 3',
    'p * q / 0.7',
    '(p % 3) / 7',
    '1 / nullif(p % 7.5, 0)',
    'x + 1',
  ],
  ...['k - m * n % 7 - -2', '9223372036854775807 - abs(k)', '1e3', '.5', '5.', '-0.050', '7L'],
  '99999999999999999999 + m',
];
const LOGIC = [
  ...COMPARED.flatMap(([a, b]) => ['=', '!=', '<', '<=', '>', '>='].map((is) => `${a} ${is} ${b}`)),
  ...[
    'yes and also',
    'yes or also',
    'not yes',
    'not m <> n or yes and m == 0',
    's is null',
    'b is not null',
  ],
  ...['m in (1, n, -2)', "u not in ('', 'a', v)", 'm + 1 > n is null'],
  ...['if(yes, s, u)', 'if(m < n, p, i)', 'if(yes, f, null)', 'if(yes, i, y)', 'if(yes, p, q)'],
  ...[
    'coalesce(s, u, v)',
    'coalesce(tiny, l)',
    'coalesce(p, 0)',
    'coalesce(b, c)',
    'coalesce(g, y)',
  ],
  ...['nullif(u, v)', 'nullif(m, n)', 'nullif(x, f)', "nullif(u, '')"],
];
const TEXT = [
  ...["concat(s, '|', u)", 'concat(b, c)', 'concat(s, i, p, yes, day, b)', "s || m || 'é'"],
  ...['concat_ws(u, s, v, l)', "concat_ws('-', q, ts, null, b)"],
  ...['s', 'b'].flatMap((a) => [`substr(${a}, m)`, `substr(${a}, m, n)`, `length(${a})`]),
  ...['substring(l, 2, 3)', 'substr(s, -2147483648, 2147483647)', 'substr(s, 2, 2147483647)'],
  ...['lpad', 'rpad'].flatMap((pad) =>
    ['s, n', 's, n, v', 'b, n', 'b, n, c', "i, 8, '0'"].map((args) => `${pad}(${args})`),
  ),
  ...['reverse(s)', 'reverse(l)', 'lower(s)', 'upper(s)', 'trim(s)'],
  ...['replace(s, u)', 'replace(s, u, v)', "replace(s, ' ', '$1')"],
  ...[String.raw`'\t\n\r\b\0\Z\\\'\"\%\_\q\u00e9\101'`, `"a'b"`, "'it''s'", "x'00fF'"],
];
const HASHES = [
  ...['md5', 'sha1', 'crc32', 'hex'].flatMap((name) => [`${name}(s)`, `${name}(b)`]),
  ...[0, 224, 256, 384, 512].map((bits) => `sha2(s, ${bits})`),
  ...[
    'md5(lpad(s, 9 * n, v))',
    'hex(l)',
    'hex(i)',
    'hex(tiny)',
    'unhex(hexes)',
    'unbase64(base64s)',
  ],
];
const PATTERNS = [
  'yyyy-MM-dd HH:mm:ss.SSSSSS',
  'yyyyMMddHHmmss',
  "d MMM yyyy 'at' h:m:s a",
  'MMMM/dd/yy',
];
const TIMES = [
  ...['ts', 'ntz', 'coalesce(day, ts)', 'unix_millis(ts)', 'unix_millis(to_timestamp(day))'],
  ...[
    'to_timestamp(clock)',
    'unix_millis(to_timestamp(clock))',
    'to_timestamp(k)',
    'to_timestamp(p)',
  ],
  ...[
    "to_timestamp(concat(replace(clock, ' ', 'T'), '-03:30'))",
    'to_timestamp(substr(clock, 1, 10))',
  ],
  ...['timestamp_millis(k * 1000 + m)', 'timestamp_millis(l div 1000)', 'timestamp_seconds(p)'],
  ...['ts', 'day', 'ntz', 'clock'].map(
    (a) => `date_format(${a}, 'y M d H m s S SSS D DDD E EEEE hh')`,
  ),
  ...["date_format(ts, 'X XX XXX Z')", `date_format(ts, "'é''' yyy")`],
  ...PATTERNS.flatMap((pattern) => [
    `date_format(ts, "${pattern}")`,
    `unix_millis(to_timestamp(date_format(ts, "${pattern}"), "${pattern}"))`,
  ]),
  "to_timestamp(concat(substr(clock, 1, 16), '+0530'), 'yyyy-MM-dd HH:mmZ')",
];
const QUERIES: [zone: string, expressions: string[]][] = [
  ...[CASTS, ARITHMETIC, LOGIC, TEXT, HASHES, TIMES].map((group) => ['UTC', group]),
  ['America/New_York', TIMES],
];

const FAILING = [
  '9223372036854775807 + 1',
  '-9223372036854775808 * -1',
  'abs(-9223372036854775808)',
  '-9223372036854775808 div -1',
  '1 / 0',
  '1.5 % 0',
  'pmod(1, 0)',
  "trim('1x') + 1",
  "to_timestamp(trim('2030-02-29'))",
  "to_timestamp(trim('2030-01-31 10'), 'yyyy-MM-dd')",
  'timestamp_millis(9223372036854775807 + 0)',
];

test('the comparison has every function but our own', () => {
  const nodes = QUERIES.flatMap(([, group]) => group.map(parseExpression)).flatMap(nodesIn);
  const compared = new Set(nodes.map((node) => node.kind === 'call' && node.name));
  const others = [...FUNCTIONS.keys()].filter((name) => !compared.has(name));

  expect(others.filter((name) => !name.endsWith('_bytes'))).toEqual(['java_hash']);
});

test(`expressions give what Spark SQL gives (seed ${SEED})`, SPARK_TEST, async () => {
  const dir = await scratchDir();
  const rows = sampleRows(500);
  const fields = fieldsOf(SAMPLE_TYPES);
  const records = rows.map((row) => fields.map(({ name, type }) => valueOf(type, row[name])));
  const view = await viewOf(dir, SAMPLE_TYPES, rows);
  const queries = QUERIES.flatMap(([zone, expressions]) => [
    `set time zone '${zone}'`,
    `select ${expressions.map((e) => `concat(typeof(${e}), ' ', hex(cast((${e}) as string)))`)} from input order by id`,
  ]);

  const answers = await runSql(dir, [
    ...view,
    ...queries,
    ...FAILING.map((e) => `select string(${e})`),
  ]);

  answers.splice(0, view.length).forEach(rowsOf);
  const differences = QUERIES.flatMap(([zone, expressions]) => {
    const [, theirs] = answers.splice(0, 2).map(rowsOf);
    expect(theirs).toHaveLength(rows.length);
    return expressions.flatMap((expression, column) => {
      const run = compile(expression, fields, zone);
      const named = nodesIn(parseExpression(expression)).filter(({ kind }) => kind === 'field');
      expect(
        theirs.some((row) => row[column] !== null),
        expression,
      ).toBe(true);
      const differing = records.flatMap((record, id) => {
        const difference = compare(() => run(record), theirs[id][column]);
        const input = named.map(({ source }) => rows[id][source]);
        return difference
          ? [`${expression} of ${JSON.stringify(input)} in ${zone}: ${difference}`]
          : [];
      });
      return differing.slice(0, 2);
    });
  });
  expect(differences).toEqual([]);
  for (const [i, expression] of FAILING.entries()) {
    expect(answers[i].error, expression).toMatch(/overflow|BY_ZERO|CAST_INVALID|CANNOT_PARSE/i);
    expect(() => evaluate(expression), expression).toThrow(BadRecord);
  }
});

/** @param answer Spark's type, and the bytes of its text in hexadecimal */
function compare(run: () => string | null, answer: string | null): string | undefined {
  const [type, hex] = answer?.split(' ') ?? [];
  const theirs = answer && Buffer.from(hex, 'hex').toString('latin1');
  let ours: string | null;
  try {
    ours = run();
  } catch (error) {
    return String(error);
  }
  if (ours === theirs || isOldJavaText(type, ours, theirs)) return undefined;
  const show = (bytes: string | null) => JSON.stringify(bytes && toBuffer(bytes).toString());
  return `${show(ours)}, where Spark has ${show(theirs)}`;
}

/** Before version 19, Java wrote some large and some tiny numbers with needless digits. */
function isOldJavaText(type: string, ours: string | null, theirs: string | null): boolean {
  const narrow = { float: Math.fround, double: Number }[type];
  if (!narrow || !ours?.includes('E') || !theirs?.includes('E')) return false;
  return theirs.length >= ours.length && narrow(Number(ours)) === narrow(Number(theirs));
}
