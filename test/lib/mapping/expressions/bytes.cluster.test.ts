import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TYPES } from '../../../../lib/values/types';
import { succeed } from '../../../support/command';
import { javaLaunch } from '../../../support/java-process';
import { scratchDir } from '../../../support/tables';
import { decimal, evaluateBytes } from '../harness';

const SEEDED = { seed: 14, numRuns: 300 };

const integers = (bits: bigint) =>
  fc.bigInt(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n).map(String);
const floating = (numbers) => numbers.map((n) => (Object.is(n, -0) ? '-0.0' : String(n)));
const decimals = fc.oneof(
  fc.stringMatching(/^-?\d{1,34}\.\d{4}$/),
  // Where the sign needs a byte of its own.
  fc.constantFrom('0.0000', '0.0127', '0.0128', '-0.0128', '-0.0129', '3.2768', '-3.2769'),
);

/** Each function, a type of field that it takes besides text, and values of it. */
const FUNCTIONS = [
  ['boolean_bytes', TYPES.boolean, fc.boolean().map(String)],
  ['short_bytes', TYPES.smallint, integers(16n)],
  ['int_bytes', TYPES.int, integers(32n)],
  ['long_bytes', TYPES.bigint, integers(64n)],
  ['float_bytes', TYPES.float, floating(fc.float())],
  ['double_bytes', TYPES.double, floating(fc.double())],
  ['decimal_bytes', decimal(38, 4), decimals],
  ['decimal_bytes', TYPES.number, fc.stringMatching(/^-?\d{1,30}(\.\d{1,30})?$/)],
  ['java_hash', TYPES.string, fc.string({ unit: 'grapheme', maxLength: 30 })],
] as const;

test("the functions give what HBase's Bytes.toBytes and Java's hashCode give", async () => {
  const cases = FUNCTIONS.flatMap(([name, type, values]) =>
    fc.sample(values, SEEDED).map((text) => ({ name, type, text, line: `${name} ${text}` })),
  );
  const file = path.join(await scratchDir(), 'cases');
  await writeFile(file, cases.map(({ line }) => `${line}\n`).join(''));
  const { flags, env } = await javaLaunch({});

  const judge = path.join(__dirname, 'BytesJudge.java');
  const answers = (await succeed('java', [...flags, judge, file], { env })).split('\n');

  const expected = cases.map(({ line }, i) => `${line} ${answers[i]}`);
  const ours = (fieldOf) =>
    cases.map(({ name, type, text, line }) => {
      const bytes = evaluateBytes(`${name}(v)`, { v: fieldOf(type, text) });
      return `${line} ${bytes!.toString('hex')}`;
    });
  expect(ours((_, text) => text)).toEqual(expected);
  expect(ours((type, text) => [type, text])).toEqual(expected);
});
