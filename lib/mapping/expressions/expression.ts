// A checked expression, and the conversions between types that an expression may ask for.
import { printableKey } from '../../hfile/format/keys';
import { shorten } from '../../text';
import { fromByteString, toBuffer, type ByteString } from '../../values/byte-string';
import { NANOS_PER_DAY } from '../../values/calendar';
import { Decimal } from '../../values/decimal';
import { textOf } from '../../values/format';
import { fail, fitFloat, fitInteger, parserOf } from '../../values/parse';
import {
  BadValue,
  describeType,
  INTEGER_BITS,
  isDecimal,
  isFloating,
  isInteger,
  isNumeric,
  isText,
  isTime,
  TYPES,
  type Conversion,
  type DataType,
  type Value,
} from '../../values/types';
import type { Scope } from './scope';
import { ExpressionError } from './syntax';

export interface Expression {
  type: DataType;
  /** Its value for the scope's record. It throws `BadRecord`. */
  run: () => Value;
  /** How a message names it. */
  source: string;
  isLiteral?: boolean;
}

/** The message says why, as a clause about the record. */
export class BadRecord extends Error {}

const SHOWN_BYTES = 60;

/** Converts an expression's values, and names it and its value if that fails. */
export function converted(from: Expression, type: DataType, convert: Conversion): Expression {
  const { run, source } = from;
  function convertNamed(): Value {
    const value = run();
    try {
      return value === null ? null : convert(value as never);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      const shown = show(textOf(from.type)(value as never));
      if (from.isLiteral) throw new ExpressionError(`${shown} ${error.message}`);
      const hint = value === '' ? "; --null '' reads empty fields as NULL" : '';
      throw new BadRecord(`${shorten(source, 100)} is ${shown}, which ${error.message}${hint}`);
    }
  }
  return from.isLiteral
    ? literal(type, convertNamed(), source)
    : { type, source, run: convertNamed };
}

export function literal(type: DataType, value: Value, source: string): Expression {
  return { type, source, run: () => value, isLiteral: true };
}

export function cast(from: Expression, to: DataType, scope: Scope): Expression {
  const { type } = from;
  const isSame = type.kind === 'void' || describeType(type) === describeType(to);
  const isBytes = ({ kind }: DataType): boolean => kind === 'string' || kind === 'binary';
  if (isSame || (isBytes(type) && isBytes(to))) return { ...from, type: to };
  const convert = conversion(type, to, scope);
  if (convert) return converted(from, to, convert);
  const remedy = isTime(type)
    ? 'Use unix_millis or date_format on it.'
    : isTime(to)
      ? 'Use timestamp_millis or to_timestamp on it.'
      : undefined;
  const reason = `${from.source} has the type ${shorten(describeType(type), 100)}, where ${describeType(to)} is needed`;
  throw new ExpressionError(reason, remedy);
}

function conversion(from: DataType, to: DataType, scope: Scope): Conversion | undefined {
  const { zone } = scope;
  const text = textOf(from, zone);
  if (isText(to)) {
    return (value) => {
      const bytes = text(value);
      scope.spend(bytes.length);
      return bytes;
    };
  }
  if (to.kind === 'array' || to.kind === 'map' || to.kind === 'struct') return undefined;
  const parse = parserOf(to, zone);
  if (from.kind === 'string' || from.kind === 'binary') return parse;
  const throughText: Conversion = (value) => parse(text(value));
  if (from.kind === 'json') return throughText;
  if (isTime(from) && to.kind === 'timestamp') {
    if (from.kind !== 'date') return (clock: bigint) => zone.toInstant(clock);
    return (days: number) => zone.toInstant(BigInt(days) * NANOS_PER_DAY);
  }
  if (isInteger(from) && to.kind === 'boolean') return throughText;
  if (!isNumeric(from) || !isNumeric(to)) return undefined;

  const bits = INTEGER_BITS[to.kind];
  if (bits && isInteger(from)) return (value: bigint) => fitInteger(value, bits);
  if (bits && isDecimal(from)) return (value: Decimal) => fitInteger(value.at(0), bits);
  if (bits) return (value: number) => fitInteger(wholeNumber(value), bits);
  if (to.kind === 'number' && isDecimal(from)) return (value: Decimal) => value;
  if (to.kind === 'number' && isInteger(from)) return (value: bigint) => new Decimal(value, 0);
  if (!isFloating(to) || isDecimal(from)) return throughText;
  const narrow = to.kind === 'float' ? fitFloat : Number;
  if (isFloating(from)) return narrow;
  return (value: bigint) => {
    const nearest = narrow(Number(value));
    return BigInt(nearest) === value ? nearest : fail(`a ${to.kind} cannot hold exactly`);
  };
}

/** Above 2^53 a double is whole only because it has been rounded. */
function wholeNumber(value: number): bigint {
  return Number.isSafeInteger(value) ? BigInt(value) : fail('is not exactly a whole number');
}

/** The type that both can take without loss, if there is one. Text and another type give text, but JSON and a number give a number. */
export function commonType(a: DataType, b: DataType): DataType | undefined {
  const either = (kind: DataType['kind']): boolean => a.kind === kind || b.kind === kind;
  if (a.kind === 'void') return b;
  if (b.kind === 'void' || describeType(a) === describeType(b)) return a;
  if (either('json') && (isNumeric(a) || isNumeric(b))) {
    return isFloating(a) || isFloating(b) ? TYPES.double : TYPES.number;
  }
  if (isText(a) || isText(b)) return either('binary') ? TYPES.binary : TYPES.string;
  if (isTime(a) && isTime(b)) return TYPES.timestamp;
  if (!isNumeric(a) || !isNumeric(b)) return undefined;
  if (isFloating(a) || isFloating(b)) return TYPES.double;
  if (isInteger(a) && isInteger(b)) return INTEGER_BITS[a.kind]! > INTEGER_BITS[b.kind]! ? a : b;
  if (either('number')) return TYPES.number;
  const [x, y] = [digitsOf(a), digitsOf(b)];
  const scale = Math.max(x.scale, y.scale);
  return { kind: 'decimal', precision: scale + Math.max(x.whole, y.whole), scale };
}

/** How many digits an integer or a decimal has before and after its point, as Spark counts. */
export function digitsOf(type: DataType): { whole: number; scale: number } {
  if (type.kind === 'decimal') return { whole: type.precision - type.scale, scale: type.scale };
  return { whole: String(2n ** BigInt(INTEGER_BITS[type.kind] ?? 1)).length, scale: 0 };
}

function show(bytes: ByteString): string {
  const isCut = bytes.length > SHOWN_BYTES;
  // The cut may fall inside a character.
  const start = isCut ? bytes.slice(0, SHOWN_BYTES).replace(/[\xc0-\xff][\x80-\xbf]*$/, '') : bytes;
  const text = fromByteString(start);
  const shown = text.includes('\ufffd')
    ? `"${printableKey(toBuffer(start))}"`
    : JSON.stringify(text);
  return isCut ? `${shown}…` : shown;
}
