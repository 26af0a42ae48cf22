// Values as text, as Spark's CAST(x AS STRING) gives them, and as JSON.
import { toBuffer, toByteString, type ByteString } from './byte-string';
import { civilOf, splitTime, type Clock } from './calendar';
import { unquote } from './json';
import {
  isFloating,
  isNested,
  isNumeric,
  type Conversion,
  type DataType,
  type Entry,
  type Value,
} from './types';
import { Zone } from './zone';

const SMALLEST_NORMAL_FLOAT = 2 ** -126;

const same = (bytes: ByteString): ByteString => bytes;

export function textOf(type: DataType, zone = Zone.UTC): Conversion<ByteString> {
  switch (type.kind) {
    case 'string':
    case 'binary':
      return same;
    case 'json':
      return unquote;
    case 'float':
      return (value: number) => doubleText(shortestFloat(value));
    case 'double':
      return doubleText;
    case 'date':
      return dateText;
    case 'timestamp':
      return (instant: bigint) => timestampText(zone.toClock(instant));
    case 'timestamp_ntz':
      return timestampText;
    default:
      return isNested(type) ? jsonOf(type, zone) : String;
  }
}

/** `parserOfJson` undoes it exactly. Binary is in base64. */
export function jsonOf(type: DataType, zone = Zone.UTC): (value: Value) => ByteString {
  const convert = presentJsonOf(type, zone);
  return (value) => (value === null ? 'null' : convert(value as never));
}

function presentJsonOf(type: DataType, zone: Zone): Conversion<ByteString> {
  switch (type.kind) {
    case 'json':
      return same;
    case 'binary':
      return (bytes: ByteString) => `"${toBuffer(bytes).toString('base64')}"`;
    case 'array': {
      const element = jsonOf(type.element, zone);
      return (values: Value[]) => `[${values.map(element).join()}]`;
    }
    case 'map': {
      const [keyJson, valueJson] = [jsonOf(type.key, zone), jsonOf(type.value, zone)];
      const member = ([key, value]: Entry): ByteString =>
        `${JSON.stringify(unquote(keyJson(key)))}:${valueJson(value)}`;
      return (entries: Entry[]) => `{${entries.map(member).join()}}`;
    }
    case 'struct': {
      const keys = type.fields.map(({ name }) => JSON.stringify(toByteString(name)));
      const fields = type.fields.map((field) => jsonOf(field.type, zone));
      return (values: Value[]) => `{${values.map((v, i) => `${keys[i]}:${fields[i]!(v)}`).join()}}`;
    }
  }
  const text = textOf(type, zone);
  const quoted = (value: never): ByteString => JSON.stringify(text(value));
  if (isFloating(type)) return (value) => (Number.isFinite(value) ? text(value) : quoted(value));
  return isNumeric(type) || type.kind === 'boolean' ? text : quoted;
}

/** The double with the fewest digits that is still the same float. */
export function shortestFloat(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const isSame = (other: number): boolean => Math.fround(other) === value || other === value;
  const size = Math.abs(value);
  // Below a power of two the floats lie closer together, so more decimals above it fit.
  const middle = Number.isInteger(Math.log2(size)) ? value * (1 + 2 ** -26) : undefined;
  // Any six digits survive in a normal float. Java writes at least two, and takes the nearest.
  for (let digits = size < SMALLEST_NORMAL_FLOAT ? 2 : 6; ; digits++) {
    const nearest = Number(value.toPrecision(digits));
    if (!isSame(nearest)) {
      const above = Number(middle?.toPrecision(digits));
      if (isSame(above)) return above;
      continue;
    }
    // Halfway between two, JavaScript takes the larger and Java the even one.
    const longer = value.toExponential(digits);
    if (!/[02468]5e/.test(longer) || Number(longer) !== value) return nearest;
    const even = Number(longer.replace('5e', 'e'));
    return isSame(even) ? even : nearest;
  }
}

/** Java's Double.toString. */
function doubleText(value: number): ByteString {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

function dateText(days: number): ByteString {
  const { year, month, day } = civilOf(days);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${padded(Math.abs(year), 4)}-${padded(month, 2)}-${padded(day, 2)}`;
}

function timestampText(clock: bigint): ByteString {
  const time = splitTime(clock);
  return `${dateText(time.days)} ${clockText(time)}`;
}

export function timeOfDayText(clock: bigint): ByteString {
  return clockText(splitTime(clock));
}

function clockText({ hour, minute, second, nanos }: Clock): ByteString {
  const fraction = nanos === 0 ? '' : `.${padded(nanos, 9)}`.replace(/0+$/, '');
  return `${padded(hour, 2)}:${padded(minute, 2)}:${padded(second, 2)}${fraction}`;
}

export function uuidText(bytes: ByteString): ByteString {
  return toBuffer(bytes)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function padded(value: number, digits: number): string {
  return String(value).padStart(digits, '0');
}
