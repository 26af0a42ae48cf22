import { expect, test } from 'vitest';
import { recordMaker } from '../../../lib/mapping/mapper-record';
import { TYPES } from '../../../lib/values/types';
import { array, decimal, fieldsOf, map, recordOf, struct, valueOf } from './harness';

function typedRecord(given: object, more = {}, file = '/t/part-0') {
  const entries = Object.entries(given);
  const fields = fieldsOf(Object.fromEntries(entries.map(([name, [type]]) => [name, type])));
  const record = recordOf(entries.map(([, [type, value]]) => valueOf(type, value)));
  const names = Object.keys(given);
  return recordMaker({ file, names, fields, isPlain: false })({ ...record, ...more });
}

test('a mapper gets each type as its nearest in JavaScript, and as text', () => {
  const record = typedRecord({
    yes: [TYPES.boolean, true],
    small: [TYPES.int, -5],
    large: [TYPES.bigint, '9007199254740993'],
    ratio: [TYPES.float, 0.1],
    price: [decimal(9, 2), '12.5'],
    city: [TYPES.string, 'Tromsø'],
    day: [TYPES.date, '1969-12-31'],
    at: [TYPES.timestamp, '2030-01-31 10:00:00.123456'],
    none: [TYPES.int, null],
    nested: [
      struct({ l: array(TYPES.int), m: map(TYPES.bigint, TYPES.string) }),
      { l: [1, null], m: { 2: 'é' } },
    ],
  });

  expect(record.values).toEqual({
    yes: true,
    small: -5,
    large: 9007199254740993n,
    ratio: 0.1,
    price: '12.50',
    city: 'Tromsø',
    day: new Date('1969-12-31T00:00:00Z'),
    at: new Date('2030-01-31T10:00:00.123Z'),
    none: null,
    nested: { l: [1, null], m: new Map([[2n, 'é']]) },
  });
  expect(record.named).toMatchObject({
    large: '9007199254740993',
    at: '2030-01-31 10:00:00.123456',
    none: '',
    nested: '{"l":[1,null],"m":{"2":"é"}}',
  });
  expect(record.fields).toEqual(Object.values(record.named));
});

test('binary is a Buffer, and text that is not UTF-8 is not guessed at', () => {
  const bytes = Buffer.of(0xff, 0);
  expect(typedRecord({ b: [TYPES.binary, bytes] }).values).toEqual({ b: bytes });

  const record = typedRecord({ s: [TYPES.string, bytes] });
  expect(record.bytes).toEqual([bytes]);
  expect(() => record.values).toThrow('field "s" is not UTF-8');
  expect(() => record.named).toThrow('field 1 is not UTF-8');
});

test("partition directories are among the values, under the file's own fields", () => {
  const file = '/t/city=Troms%C3%B8/n=9/none=__HIVE_DEFAULT_PARTITION__/part-0';
  const record = typedRecord({ n: [TYPES.int, 1] }, {}, file);

  expect(record.values).toEqual({ city: 'Tromsø', n: 1, none: null });
  expect(record.named).toEqual({ n: '1' });
});

test('JSON keeps its large integers, and fields that the first records lack', () => {
  const otherFields = () => [
    ['late', '"\\u00e9"'],
    ['__proto__', '{"x":1}'],
  ];
  const json = '{"ids":[9007199254740993, 1000000000000000, 0.12345678901234567],"n":null}';
  const record = typedRecord({ a: [TYPES.json, json] }, { otherFields });

  expect(Object.entries(record.values)).toEqual([
    ['a', { ids: [9007199254740993n, 1e15, Number('0.12345678901234567')], n: null }],
    ['late', 'é'],
    ['__proto__', { x: 1 }],
  ]);
  expect(record.named).toMatchObject({ a: json, late: 'é' });
});

test('text with a NULL has it only among the values', () => {
  const make = recordMaker({ file: '/t/000000_0', names: ['a', 'b'], isPlain: false });
  const record = make(recordOf(['x', null]));

  expect(record.values).toEqual({ a: 'x', b: null });
  expect(record.fields).toEqual(['x', '']);
});
