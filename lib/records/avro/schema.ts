// Turns an Avro schema into types and decoders. The usual library generates code from a file's
// schema and believes the lengths that a file claims, which a shared worker must not do.
import { signedOf, toByteString, type ByteString } from '../../values/byte-string';
import { fromJulianDays, fromJulianTime } from '../../values/calendar';
import { Decimal, MAX_DIGITS } from '../../values/decimal';
import { timeOfDayText, uuidText } from '../../values/format';
import { TYPES, unionOf, type Conversion, type DataType, type Value } from '../../values/types';
import type { Budget } from '../binary/budget';
import { damaged } from '../binary/damage';
import { checkSchemaSize } from '../binary/typed-reader';
import type { Cursor } from './cursor';

export type Schema = string | Schema[] | Described;

interface Described {
  type: Schema;
  name?: string;
  namespace?: string;
  logicalType?: string;
  fields?: { name: string; type: Schema }[];
  symbols?: string[];
  items?: Schema;
  values?: Schema;
  size?: number;
  precision?: number;
  scale?: number;
}

export interface Decoder {
  type: DataType;
  read: (from: Cursor, budget: Budget) => Value;
}

const MAX_DECIMAL_BYTES = 64;
const NANOS: Record<string, bigint> = { millis: 1_000_000n, micros: 1000n, nanos: 1n };

const PRIMITIVES = new Map<unknown, Decoder>([
  ['null', { type: TYPES.void, read: () => null }],
  ['boolean', { type: TYPES.boolean, read: (from) => from.byte() !== 0 }],
  ['int', { type: TYPES.int, read: (from) => from.long() }],
  ['long', { type: TYPES.bigint, read: (from) => from.long() }],
  ['float', { type: TYPES.float, read: (from) => from.bytes.readFloatLE(from.skip(4)) }],
  ['double', { type: TYPES.double, read: (from) => from.bytes.readDoubleLE(from.skip(8)) }],
  ['bytes', { type: TYPES.binary, read: (from) => from.sized() }],
  ['string', { type: TYPES.string, read: (from) => from.sized() }],
]);

/** @param isJulian days before 1582 are counted in the Julian calendar */
export function decoderOf(root: Schema, isJulian: boolean): Decoder {
  const named = new Map<string, [Described, namespace: string]>();
  let types = 0;

  function compile(schema: Schema, outer: string, depth: number): Decoder {
    checkSchemaSize(++types, depth);
    if (Array.isArray(schema))
      return union(schema.map((member) => compile(member, outer, depth + 1)));
    if (typeof schema === 'string') {
      if (PRIMITIVES.has(schema)) return PRIMITIVES.get(schema)!;
      const known = named.get(`${outer}.${schema}`) ?? named.get(schema) ?? named.get(`.${schema}`);
      return known
        ? compile(...known, depth)
        : damaged(`its schema has the unknown type ${schema.slice(0, 100)}`);
    }
    const { name } = schema;
    const fullName = name?.includes('.') ? name : `${schema.namespace ?? outer}.${name}`;
    if (name !== undefined) named.set(fullName, [schema, outer]);
    const inner = name === undefined ? outer : fullName.slice(0, fullName.lastIndexOf('.'));
    const stored = compound(schema, (part) => compile(part, inner, depth + 1));
    const [type, convert] = meaningOf(schema, stored.type.kind, isJulian) ?? [];
    return type
      ? { type, read: (from, budget) => convert!(stored.read(from, budget) as never) }
      : stored;
  }

  return compile(root, '', 0);
}

function compound(schema: Described, compile: (part: Schema) => Decoder): Decoder {
  switch (schema.type) {
    case 'record':
    case 'error': {
      const parts = schema.fields!.map((field) => compile(field.type));
      const fields = parts.map(({ type }, i) => ({ name: String(schema.fields![i]!.name), type }));
      const read: Decoder['read'] = (from, budget) => {
        budget.add(parts.length);
        return parts.map((part) => part.read(from, budget));
      };
      return { type: { kind: 'struct', fields }, read };
    }
    case 'enum': {
      const symbols = schema.symbols!.map((symbol) => toByteString(String(symbol)));
      return {
        type: TYPES.string,
        read: (from) => symbols[from.count()] ?? damaged('an enum has no such symbol'),
      };
    }
    case 'fixed':
      if (!Number.isInteger(schema.size)) damaged('a fixed type has no size');
      return { type: TYPES.binary, read: (from) => from.fixed(schema.size!) };
    case 'array': {
      const { type, read } = compile(schema.items!);
      return {
        type: { kind: 'array', element: type },
        read: (from, budget) =>
          from.items(
            () => read(from, budget),
            (count) => budget.add(count),
          ),
      };
    }
    case 'map': {
      const { type, read } = compile(schema.values!);
      return {
        type: { kind: 'map', key: TYPES.string, value: type },
        read: (from, budget) =>
          from.items(
            () => [from.sized(), read(from, budget)],
            (count) => budget.add(3 * count),
          ),
      };
    }
    default:
      return compile(schema.type);
  }
}

/** As in Spark: NULL aside, one member is that type, and two sizes of a number are the larger. */
function union(members: Decoder[]): Decoder {
  const others = members.filter(({ type }) => type.kind !== 'void');
  const kinds = others
    .map(({ type }) => type.kind)
    .sort()
    .join();
  const plain =
    others.length < 2
      ? (others[0]?.type ?? TYPES.void)
      : { 'bigint,int': TYPES.bigint, 'double,float': TYPES.double }[kinds];
  const read: Decoder['read'] = (from, budget) => {
    const member = members[from.count()] ?? damaged('a union has no such member');
    const value = member.read(from, budget);
    if (plain || value === null) return value;
    budget.add(others.length);
    return others.map((other) => (other === member ? value : null));
  };
  return { type: plain ?? unionOf(others.map(({ type }) => type)), read };
}

/** By the specification, a logical type that is unknown or does not fit is ignored. */
function meaningOf(
  schema: Described,
  stored: DataType['kind'],
  isJulian: boolean,
): [DataType, Conversion] | undefined {
  const { logicalType = '', precision = 0, scale = 0, size } = schema;
  if (stored === 'binary') {
    if (logicalType === 'uuid' && size === 16) return [TYPES.string, uuidText];
    const isValid =
      [precision, scale].every(Number.isInteger) &&
      scale >= 0 &&
      scale <= precision &&
      precision <= MAX_DIGITS;
    if (logicalType !== 'decimal' || !isValid) return undefined;
    const convert = (bytes: ByteString): Decimal =>
      bytes.length <= MAX_DECIMAL_BYTES
        ? new Decimal(signedOf(bytes), scale)
        : damaged('a decimal is too long');
    return [{ kind: 'decimal', precision, scale }, convert];
  }
  if (stored !== 'int' && stored !== 'bigint') return undefined;
  if (logicalType === 'date')
    return [TYPES.date, (days: bigint) => (isJulian ? fromJulianDays(Number(days)) : Number(days))];
  const [, what, unit = ''] =
    /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  const nanos = NANOS[unit]!;
  if (what === 'time') return [TYPES.string, (time: bigint) => timeOfDayText(time * nanos)];
  if (what === 'local-timestamp') return [TYPES.timestamp_ntz, (time: bigint) => time * nanos];
  return what === undefined
    ? undefined
    : [TYPES.timestamp, (time: bigint) => (isJulian ? fromJulianTime(time * nanos) : time * nanos)];
}
