// Values from text and from JSON. What does not fit its type exactly is a `BadValue`.
import { toByteString, type ByteString } from './byte-string';
import { floorDivide, joinTime, NANOS_PER_DAY, NANOS_PER_SECOND } from './calendar';
import { Decimal } from './decimal';
import { membersOf, partsOf, unquote } from './json';
import { BadValue, INTEGER_BITS, isNested, type DataType, type Value } from './types';
import { parseOffset, Zone } from './zone';

/** A double holds every integer with so many digits. */
const SHORT_DIGITS = 15;
const [MINUS, ZERO] = [0x2d, 0x30];
const FLOATING = /^[+-]?(\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const TIME =
  /^([+-]?\d{4,9})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)? ?(\S*))?$/;
const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);

/** For a type that is not nested. Like Spark, it allows spaces around all but text. */
export function parserOf(type: DataType, zone = Zone.UTC): (text: ByteString) => Value {
  const bits = INTEGER_BITS[type.kind];
  if (bits === 64) return parseLong;
  if (bits) return (text) => fitInteger(parseInteger(text), bits);
  switch (type.kind) {
    case 'boolean':
      return (text) => BOOLEANS.get(trim(text).toLowerCase()) ?? fail('is not true or false');
    case 'float':
      return (text) => fitFloat(parseDouble(trim(text)));
    case 'double':
      return (text) => parseDouble(trim(text));
    case 'number':
      return parseNumber;
    case 'decimal':
      return (text) => new Decimal(Decimal.parse(trim(text)).at(type.scale), type.scale);
    case 'date':
      return (text) => Number(floorDivide(parseTime(text).clock, NANOS_PER_DAY));
    case 'timestamp':
      return (text) => instantOf(parseTime(text), zone);
    case 'timestamp_ntz':
      return (text) => parseTime(text).clock;
    default:
      return (text) => text;
  }
}

/** Undoes `jsonOf` in UTC. */
export function parserOfJson(type: DataType): (json: ByteString | null) => Value {
  const parse = parserOfPresentJson(type);
  return (json) => (json === null || json === 'null' ? null : parse(json));
}

function parserOfPresentJson(type: DataType): (json: ByteString) => Value {
  const members = (json: ByteString): [ByteString, ByteString | null][] =>
    membersOf(json) ?? fail('is not an object');
  switch (type.kind) {
    case 'json':
      return (json) => json;
    case 'binary':
      return (json) => parseBase64(unquote(json));
    case 'array': {
      const element = parserOfJson(type.element);
      return (json) => (json.startsWith('[') ? partsOf(json).map(element) : fail('is no array'));
    }
    case 'map': {
      const [parseKey, parseValue] = [parserOfJson(type.key), parserOfJson(type.value)];
      const keyJson = (key: ByteString): ByteString =>
        isNested(type.key) ? key : JSON.stringify(key);
      return (json) => members(json).map(([k, v]) => [parseKey(keyJson(k)), parseValue(v)]);
    }
    case 'struct': {
      const names = type.fields.map(({ name }) => toByteString(name));
      const parsers = type.fields.map((field) => parserOfJson(field.type));
      return (json) => {
        const given = new Map(members(json));
        const values = names.map((name, i) => parsers[i]!(given.get(name) ?? null));
        for (const name of names) given.delete(name);
        return given.size === 0 ? values : fail('has a field that its type lacks');
      };
    }
  }
  const parse = parserOf(type);
  return (json) => parse(unquote(json));
}

export interface ParsedTime {
  clock: bigint;
  /** Absent if the text names no zone. */
  offsetSeconds?: number;
}

export function instantOf({ clock, offsetSeconds }: ParsedTime, zone: Zone): bigint {
  if (offsetSeconds === undefined) return zone.toInstant(clock);
  return clock - BigInt(offsetSeconds) * NANOS_PER_SECOND;
}

export function fitInteger(value: bigint, bits: number): bigint {
  return BigInt.asIntN(bits, value) === value ? value : fail(`does not fit in ${bits} bits`);
}

export function fitFloat(value: number): number {
  const float = Math.fround(value);
  const isLost = float !== value && (float === 0 || Math.abs(float) === Infinity);
  return isLost ? fail('is out of the range of a float') : float;
}

export function parseBase64(text: ByteString): ByteString {
  try {
    return atob(text);
  } catch {
    return fail('is not base64');
  }
}

function parseLong(text: ByteString): bigint {
  return shortInteger(text) ?? fitInteger(parseInteger(text), 64);
}

function parseInteger(text: ByteString): bigint {
  return shortInteger(text) ?? Decimal.parse(trim(text)).at(0);
}

function parseNumber(text: ByteString): Decimal {
  const integer = shortInteger(text);
  return integer === undefined ? Decimal.parse(trim(text)) : new Decimal(integer, 0);
}

/** The usual case, without a regular expression. */
function shortInteger(text: ByteString): bigint | undefined {
  const start = text.charCodeAt(0) === MINUS ? 1 : 0;
  if (text.length === start || text.length > start + SHORT_DIGITS) return undefined;
  let value = 0;
  for (let at = start; at < text.length; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = 10 * value + digit;
  }
  return BigInt(start ? -value : value);
}

function parseDouble(text: ByteString): number {
  const digits = FLOATING.exec(text)?.[1];
  if (digits === undefined) {
    if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
    return /^nan$/i.test(text) ? NaN : fail('is not a number');
  }
  const value = Number(text);
  const isLost = !Number.isFinite(value) || (value === 0 && /[1-9]/.test(digits));
  return isLost ? fail('is out of the range of a double') : value;
}

function parseTime(text: ByteString): ParsedTime {
  const [all, year, month, day, hour = 0, minute = 0, second = 0, fraction = '', zone] =
    TIME.exec(trim(text)) ?? [];
  const offsetSeconds = zone ? parseOffset(zone) : undefined;
  if (!all || (zone && offsetSeconds === undefined)) {
    fail('is not like 2030-01-31 or 2030-01-31 23:59:59; give to_timestamp its pattern');
  }
  const clock = joinTime({
    year: Number(year),
    month: Number(month),
    day: Number(day),
    hour: Number(hour),
    minute: Number(minute),
    second: Number(second),
    nanos: Number(fraction.padEnd(9, '0')),
  });
  return { clock, offsetSeconds };
}

/** String's own would also take the byte A0, which ends many a character in UTF-8. */
export function trim(
  text: ByteString,
  isSpace = (byte: number): boolean => byte <= 0x20,
): ByteString {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (start < end && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

export function fail(clause: string): never {
  throw new BadValue(clause);
}
