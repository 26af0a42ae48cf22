/**
 * The types of a record's fields, with Hive's and Spark's names, and how their values are held:
 *
 *   tinyint, smallint, int, bigint   bigint
 *   float, double                    number
 *   decimal                          Decimal
 *   number                           Decimal, with a scale of its own, as read from text
 *   string, binary                   ByteString
 *   json                             ByteString, with the JSON as it was written
 *   date                             number, of days since 1970
 *   timestamp                        bigint, of nanoseconds since 1970 in UTC
 *   timestamp_ntz                    the same, for what a clock showed in no particular zone
 *   array, struct                    Value[]
 *   map                              [key, value][]
 */
import type { ByteString } from './byte-string';
import type { Decimal } from './decimal';

export const SCALAR_KINDS = [
  'void',
  'boolean',
  'tinyint',
  'smallint',
  'int',
  'bigint',
  'float',
  'double',
  'number',
  'string',
  'binary',
  'json',
  'date',
  'timestamp',
  'timestamp_ntz',
] as const;
export type ScalarKind = (typeof SCALAR_KINDS)[number];

export type DataType =
  | { kind: ScalarKind }
  | DecimalType
  | { kind: 'array'; element: DataType }
  | { kind: 'map'; key: DataType; value: DataType }
  | { kind: 'struct'; fields: Field[] };

export interface DecimalType {
  kind: 'decimal';
  precision: number;
  scale: number;
}

export interface Field {
  /** Empty if nothing names it. */
  name: string;
  type: DataType;
}

export type Value = null | boolean | number | bigint | ByteString | Decimal | Value[];
export type Entry = [key: Value, value: Value];

/** Is given no NULL, and throws `BadValue` for what it cannot convert. */
export type Conversion<To = Value> = (value: never) => To;

export const TYPES = Object.fromEntries(SCALAR_KINDS.map((kind) => [kind, { kind }])) as Record<
  ScalarKind,
  DataType
>;

export const INTEGER_BITS: Partial<Record<DataType['kind'], number>> = {
  tinyint: 8,
  smallint: 16,
  int: 32,
  bigint: 64,
};

export const isInteger = ({ kind }: DataType): boolean => kind in INTEGER_BITS;
export const isFloating = ({ kind }: DataType): boolean => kind === 'float' || kind === 'double';
export const isDecimal = ({ kind }: DataType): boolean => kind === 'decimal' || kind === 'number';
export const isNumeric = (type: DataType): boolean =>
  isInteger(type) || isFloating(type) || isDecimal(type);
export const isText = ({ kind }: DataType): boolean =>
  kind === 'string' || kind === 'binary' || kind === 'json';
export const isTime = ({ kind }: DataType): boolean =>
  kind === 'date' || kind === 'timestamp' || kind === 'timestamp_ntz';
export const isNested = ({ kind }: DataType): boolean =>
  kind === 'array' || kind === 'map' || kind === 'struct';

export function describeType(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'array':
      return `array<${describeType(type.element)}>`;
    case 'map':
      return `map<${describeType(type.key)},${describeType(type.value)}>`;
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}:${describeType(field.type)}`).join()}>`;
    default:
      return type.kind;
  }
}

/** As Spark reads a union: a struct in which only the member that has the value is not NULL. */
export function unionOf(members: DataType[]): DataType {
  return { kind: 'struct', fields: members.map((type, i) => ({ name: `member${i}`, type })) };
}

/** Makes its record a bad row. The message is a clause about the value, such as "is not a date". */
export class BadValue extends Error {}

export function orNull<To>(convert: Conversion<To>): (value: Value) => To | null {
  return (value) => (value === null ? null : convert(value as never));
}
