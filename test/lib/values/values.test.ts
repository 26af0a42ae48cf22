import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { signedOf, toByteString } from '../../../lib/values/byte-string';
import { Decimal } from '../../../lib/values/decimal';
import { jsonOf, textOf } from '../../../lib/values/format';
import { membersOf, partsOf, unquote } from '../../../lib/values/json';
import { parserOf, parserOfJson } from '../../../lib/values/parse';
import { BadValue, INTEGER_BITS, TYPES } from '../../../lib/values/types';

const SEEDED = { seed: 14, numRuns: 500 };
const parse = (type, text: string) => parserOf(type)(text);
const print = (type, value) => textOf(type)(value as never);
const CENTS = { kind: 'decimal', precision: 9, scale: 2 } as const;

describe('integers', () => {
  test.each(Object.entries(INTEGER_BITS))('a %s is read exactly, or refused', (kind, bits) => {
    const limit = 2n ** BigInt(bits - 1);
    const near = fc.constantFrom(-limit - 1n, -limit, limit - 1n, limit, 0n);
    fc.assert(
      fc.property(fc.oneof(near, fc.bigInt(-2n * limit, 2n * limit)), (value) => {
        const read = () => parse({ kind }, print({ kind }, value));
        if (value >= -limit && value < limit) expect(read()).toBe(value);
        else expect(read).toThrow(`does not fit in ${bits} bits`);
      }),
      SEEDED,
    );
  });

  test("are read from two's complement of any length", () => {
    expect(['', '\x7f', '\xff', '\x00\xff', '\x80\x00\x00'].map(signedOf)).toEqual([
      0n,
      127n,
      -1n,
      255n,
      -(2n ** 23n),
    ]);
  });
});

describe('decimals', () => {
  const decimals = fc.tuple(fc.bigInt(1n - 10n ** 76n, 10n ** 76n - 1n), fc.nat(90));

  test('keep their digits and their scale through text', () => {
    fc.assert(
      fc.property(decimals, ([unscaled, scale]) => {
        const number = new Decimal(unscaled, scale);
        expect(Decimal.parse(String(number))).toEqual(number);
        expect(Decimal.parse(`${unscaled}E-${scale}`)).toEqual(number);
        expect(Number(String(number))).toBe(Number(`${unscaled}e-${scale}`));
      }),
      SEEDED,
    );
  });

  test('change their scale only if no digit is lost', () => {
    fc.assert(
      fc.property(fc.bigInt(-9999n, 9999n), fc.nat(4), (unscaled, scale) => {
        const rescale = () => new Decimal(unscaled, 2).at(scale);
        const lost = String(unscaled).slice(scale - 2);
        if (scale < 2 && /[1-9]/.test(lost)) expect(rescale).toThrow(BadValue);
        else expect(100n * rescale()).toBe(unscaled * 10n ** BigInt(scale));
      }),
      SEEDED,
    );
  });
});

describe('floating point', () => {
  test.each([
    ['double', 0.001, '0.001'],
    ['double', 0.00099, '9.9E-4'],
    ['double', 9999999, '9999999.0'],
    ['double', -1e7, '-1.0E7'],
    ['double', -0, '-0.0'],
    ['double', Number.MIN_VALUE, '4.9E-324'],
    ['double', -Infinity, '-Infinity'],
    ['float', Math.fround(0.1), '0.1'],
    ['float', 2097152.25, '2097152.2'],
    ['float', 2097152.75, '2097152.8'],
    ['float', 2 ** 87, '1.5474251E26'],
    ['float', 2 ** -149, '1.4E-45'],
    ['float', NaN, 'NaN'],
  ])('the %s %d is %s, as in Java', (kind, value, text) => {
    expect(print({ kind }, value)).toBe(text);
  });

  test.each([
    ['float', fc.float()],
    ['double', fc.double()],
  ])('a %s comes back from its text', (kind, values) => {
    fc.assert(
      fc.property(
        values,
        (value) => void expect(parse({ kind }, print({ kind }, value))).toBe(value),
      ),
      SEEDED,
    );
  });
});

test.each([
  [TYPES.int, ' +007\t', '7'],
  [TYPES.int, '-0', '0'],
  [TYPES.int, '12.00', '12'],
  [TYPES.number, '.50', '0.50'],
  [TYPES.number, '1.5e3', '1500'],
  [CENTS, '-.5', '-0.50'],
  [TYPES.double, '-INF', '-Infinity'],
  [TYPES.boolean, ' Yes', 'true'],
  [TYPES.boolean, '0', 'false'],
  [TYPES.date, '2028-2-29', '2028-02-29'],
  [TYPES.timestamp, '2030-01-31T23:59', '2030-01-31 23:59:00'],
  [TYPES.timestamp, '2030-01-31 23:59:59.10 -0130', '2030-02-01 01:29:59.1'],
])('%j reads %j as %s', (type, text, expected) => {
  expect(print(type, parse(type, text))).toBe(expected);
});

test.each([
  ...['', '-', '.', '1,000', '0x10', '1 2', '1e', '--1', '1\xa0', '1/', '1:'].map((text) => [
    TYPES.bigint,
    text,
  ]),
  [TYPES.bigint, '0.5'],
  [TYPES.number, '1'.repeat(77)],
  [CENTS, '0.125'],
  [TYPES.double, ''],
  [TYPES.double, '1e309'],
  [TYPES.double, '1e-400'],
  [TYPES.float, '1e39'],
  [TYPES.float, '1e-50'],
  [TYPES.boolean, '2'],
  [TYPES.date, '2030-02-29'],
  [TYPES.date, '31.01.2030'],
  [TYPES.timestamp, '2030-01-31 24:00:00'],
  [TYPES.timestamp, '2030-01-31 10:00:00 CEST'],
  [TYPES.timestamp, '2030-01-31 10:00:00.1234567891'],
])('%j refuses %j', (type, text) => {
  expect(() => parse(type, text)).toThrow(BadValue);
});

describe('JSON', () => {
  test('is taken apart as JSON.parse would', () => {
    const parsed = (json) => JSON.parse(Buffer.from(json ?? 'null', 'latin1').toString());
    const object = fc.dictionary(fc.string({ unit: 'grapheme' }), fc.jsonValue({ maxDepth: 2 }));
    fc.assert(
      fc.property(object, fc.nat(1), (given, indent) => {
        const json = (value) => toByteString(JSON.stringify(value, null, indent));
        const entries = Object.entries(parsed(json(given)));
        expect(membersOf(json(given))!.map(([name, value]) => [name, parsed(value)])).toEqual(
          entries.map(([name, value]) => [toByteString(name), value]),
        );
        expect(partsOf(json(entries)).map(parsed)).toEqual(entries);
      }),
      { ...SEEDED, numRuns: 150 },
    );
  });

  test('escapes become UTF-8 beside the bytes that are there', () => {
    expect(unquote(toByteString('"é\\u00e9\\ud83d\\ude00\\\\u0041\\/"'))).toBe(
      toByteString('éé😀\\u0041/'),
    );
  });

  test('gives back every typed value exactly', () => {
    const bytes = fc.uint8Array().map((array) => Buffer.from(array).toString('latin1'));
    const time = fc.bigInt(-(2n ** 63n) * 10n ** 6n, 2n ** 63n * 10n ** 6n);
    const scalars = [
      [TYPES.boolean, fc.boolean()],
      [TYPES.bigint, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
      [TYPES.float, fc.float()],
      [TYPES.double, fc.double()],
      [CENTS, fc.bigInt(-99999n, 99999n).map((unscaled) => new Decimal(unscaled, 2))],
      [TYPES.string, bytes],
      [TYPES.binary, bytes],
      [TYPES.date, fc.integer()],
      [TYPES.timestamp, time],
      [TYPES.timestamp_ntz, time],
    ];
    for (const [scalar, values] of scalars) {
      const fields = [
        { name: 'é"', type: { kind: 'array', element: scalar } },
        { name: 'm', type: { kind: 'map', key: scalar, value: scalar } },
      ];
      const type = { kind: 'struct', fields };
      const few = (items) => fc.option(fc.array(items, { maxLength: 3 }));
      const structs = fc.tuple(few(fc.option(values)), few(fc.tuple(values, fc.option(values))));
      fc.assert(
        fc.property(structs, (value) => {
          const json = jsonOf(type)(value);
          expect(Object.keys(JSON.parse(json))).toHaveLength(2);
          expect(parserOfJson(type)(json)).toEqual(value);
        }),
        { ...SEEDED, numRuns: 60 },
      );
    }
  });
});
