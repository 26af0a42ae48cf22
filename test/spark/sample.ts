// Seeded rows with a field of each type, and with NULLs, negative numbers and text beyond ASCII.
import fc from 'fast-check';
import { TYPES, type DataType } from '../../lib/values/types';
import { decimal } from '../lib/mapping/harness';

export const SEED = Number(process.env.SEED ?? 14);

const CHARACTERS = [...'abAB  \t0-.\'"\\%éÉßøİıσΣǆ€中\u0301\u00a0😀𐐀'];
const text = (maxLength: number) => fc.string({ unit: fc.constantFrom(...CHARACTERS), maxLength });
const integers = (bits: number) => {
  const limit = 2n ** BigInt(bits - 1);
  return fc.oneof(fc.bigInt(-limit, limit - 1n), fc.bigInt(-20n, 20n)).map(String);
};
const digits = (whole: number, scale: number) =>
  fc.stringMatching(new RegExp(`^-?\\d{1,${whole}}\\.\\d{1,${scale}}$`));
const floating = (numbers: fc.Arbitrary<number>) =>
  fc.oneof(
    numbers.map((n) => (Object.is(n, -0) ? '-0.0' : String(n))),
    digits(8, 4),
    fc.constantFrom('NaN', '-Infinity', '-0.0'),
  );
const dates = (from: string, to: string) =>
  fc
    .integer({ min: Date.parse(from) / 3_600_000, max: Date.parse(to) / 3_600_000 })
    .map((hours) => new Date(3_600_000 * hours));
const times = (from: string, to: string) =>
  fc
    .tuple(dates(from, to), fc.stringMatching(/^[0-5]\d:[0-5]\d(\.\d{1,6})?$/))
    .map(([date, rest]) => `${date.toISOString().slice(0, 14).replace('T', ' ')}${rest}`);
/** In New York the clocks skip the first, and show the second twice. */
const CHANGES = fc.constantFrom('2024-03-10 02:30:00', '2024-11-03 01:30:00');
const clocks = fc.oneof(
  times('0001-01-03', '9999-12-29'),
  times('1960-01-01', '2040-01-01'),
  CHANGES,
);

const FIELDS: Record<string, [DataType, fc.Arbitrary<string>]> = {
  s: [TYPES.string, text(12)],
  u: [TYPES.string, text(2)],
  v: [TYPES.string, text(3)],
  digits: [TYPES.string, integers(31)],
  hexes: [TYPES.string, fc.stringMatching(/^[\da-fA-F]{0,9}$/)],
  base64s: [TYPES.string, fc.base64String()],
  clock: [TYPES.string, clocks],
  yes: [TYPES.boolean, fc.boolean().map(String)],
  also: [TYPES.boolean, fc.boolean().map(String)],
  tiny: [TYPES.tinyint, integers(8)],
  small: [TYPES.smallint, integers(16)],
  i: [TYPES.int, integers(32)],
  m: [TYPES.int, fc.integer({ min: -14, max: 14 }).map(String)],
  n: [TYPES.int, fc.integer({ min: -3, max: 20 }).map(String)],
  l: [TYPES.bigint, integers(64)],
  k: [TYPES.bigint, integers(32)],
  f: [TYPES.float, floating(fc.float())],
  x: [TYPES.double, floating(fc.double())],
  y: [TYPES.double, digits(6, 9)],
  g: [TYPES.float, digits(3, 3)],
  p: [decimal(9, 2), digits(7, 2)],
  q: [decimal(12, 9), fc.oneof(digits(3, 9), fc.constantFrom('0', '0.000000001'))],
  wide: [decimal(38, 10), digits(28, 10)],
  b: [TYPES.binary, fc.base64String()],
  c: [TYPES.binary, fc.base64String({ maxLength: 4 })],
  day: [
    TYPES.date,
    dates('0001-01-03', '9999-12-29').map((date) => date.toISOString().slice(0, 10)),
  ],
  ts: [TYPES.timestamp, clocks.map((clock) => `${clock}Z`)],
  ntz: [TYPES.timestamp_ntz, clocks],
};

export const SAMPLE_TYPES: Record<string, DataType> = {
  id: TYPES.int,
  ...Object.fromEntries(Object.entries(FIELDS).map(([name, [type]]) => [name, type])),
};

/** Each value is text, which for binary is base64. */
export function sampleRows(count: number): Record<string, string | null>[] {
  const values = Object.entries(FIELDS).map(([name, [, texts]]) => [
    name,
    fc.option(texts, { freq: 10 }),
  ]);
  const rows = fc.sample(fc.record(Object.fromEntries(values)), { seed: SEED, numRuns: count });
  return rows.map((row, id) => ({ id: String(id), ...row }));
}
