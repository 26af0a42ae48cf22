// What a column's stored values mean (LogicalTypes.md of the Parquet format).
import { signedOf, toBuffer, type ByteString } from '../../values/byte-string';
import { fromJulianDays, fromJulianTime } from '../../values/calendar';
import { Decimal, MAX_DIGITS } from '../../values/decimal';
import { timeOfDayText, uuidText } from '../../values/format';
import { TYPES, type Conversion, type DataType } from '../../values/types';
import { bigintOf } from '../binary/bigint';
import type { Calendars } from '../binary/calendars';
import { damaged } from '../binary/damage';
import type { Library, SchemaElement } from './library';

/** `convert` takes a boolean, a number for 32 bits, a bigint for 64 or 96, or else bytes. */
export type Meaning = [type: DataType, convert?: Conversion];

const NANOS = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const MAX_DECIMAL_BYTES = 64;
const SIGNED: Record<number, DataType> = { 8: TYPES.tinyint, 16: TYPES.smallint };

type Logical = NonNullable<SchemaElement['logical_type']>;

export function meaningOf(element: SchemaElement, calendars: Calendars, library: Library): Meaning {
  const logical = element.logical_type?.type ? element.logical_type : logicalOf(element);
  switch (element.type) {
    case 'BOOLEAN':
      return [TYPES.boolean];
    case 'FLOAT':
      return [TYPES.float];
    case 'DOUBLE':
      return [TYPES.double];
    case 'INT96':
      return [TYPES.timestamp, calendars.isInt96Julian ? fromJulianTime : undefined];
    case 'INT32':
    case 'INT64':
      return meaningOfInteger(element.type === 'INT32' ? 32 : 64, logical, calendars);
    case 'BYTE_ARRAY':
    case 'FIXED_LEN_BYTE_ARRAY':
      return meaningOfBytes(logical, library);
    default:
      return damaged(`column ${element.name} has no known type`);
  }
}

function meaningOfInteger(
  bits: 32 | 64,
  logical: Logical | undefined,
  { isJulian }: Calendars,
): Meaning {
  const whole = bits === 32 ? bigintOf : undefined;
  const nanosIn = (unit: keyof typeof NANOS): bigint =>
    NANOS[unit] ?? damaged('a time has no unit');
  switch (logical?.type) {
    case 'NULL':
      return [TYPES.void, () => null];
    case 'DECIMAL':
      return decimal(logical, whole ?? ((unscaled: bigint) => unscaled));
    case 'DATE':
      return [
        TYPES.date,
        (days: number) => (isJulian ? fromJulianDays(Number(days)) : Number(days)),
      ];
    case 'TIME': {
      const nanos = nanosIn(logical.unit);
      return [TYPES.string, (time: number | bigint) => timeOfDayText(BigInt(time) * nanos)];
    }
    case 'TIMESTAMP': {
      const nanos = bits === 64 ? nanosIn(logical.unit) : damaged('a timestamp has only 32 bits');
      if (!logical.isAdjustedToUTC) return [TYPES.timestamp_ntz, (time: bigint) => time * nanos];
      return [
        TYPES.timestamp,
        (time: bigint) => (isJulian ? fromJulianTime(time * nanos) : time * nanos),
      ];
    }
    case 'INTEGER':
      if (logical.isSigned)
        return [SIGNED[logical.bitWidth] ?? (bits === 32 ? TYPES.int : TYPES.bigint), whole];
      // Like Spark, it takes the next wider type for one without a sign.
      if (bits === 64)
        return decimal({ precision: 20, scale: 0 }, (n: bigint) => BigInt.asUintN(64, n));
      return [
        { 8: TYPES.smallint, 16: TYPES.int }[logical.bitWidth] ?? TYPES.bigint,
        (n: number) => bigintOf(n >>> 0),
      ];
    default:
      return [bits === 32 ? TYPES.int : TYPES.bigint, whole];
  }
}

function meaningOfBytes(logical: Logical | undefined, { parseFloat16 }: Library): Meaning {
  switch (logical?.type) {
    case 'STRING':
    case 'ENUM':
    case 'JSON':
      return [TYPES.string];
    case 'UUID':
      return [TYPES.string, uuidText];
    case 'FLOAT16':
      return [TYPES.float, (bytes: ByteString) => parseFloat16(toBuffer(bytes))!];
    case 'DECIMAL':
      return decimal(logical, (bytes: ByteString) =>
        bytes.length <= MAX_DECIMAL_BYTES ? signedOf(bytes) : damaged('a decimal is too long'),
      );
    default:
      return [TYPES.binary];
  }
}

function decimal(
  { precision, scale }: { precision: number; scale: number },
  unscaled: Conversion<bigint>,
): Meaning {
  const fits = (digits: number): boolean =>
    Number.isInteger(digits) && digits >= 0 && digits <= MAX_DIGITS;
  if (!fits(precision) || !fits(scale)) damaged('a decimal has no valid precision');
  return [{ kind: 'decimal', precision, scale }, (stored) => new Decimal(unscaled(stored), scale)];
}

/** For writers from before 2018. */
function logicalOf({
  converted_type: name,
  precision = 0,
  scale = 0,
}: SchemaElement): Logical | undefined {
  const [type, detail] = (name ?? '').split('_') as [string, 'MILLIS' | 'MICROS'];
  switch (type) {
    case 'UTF8':
    case 'ENUM':
    case 'JSON':
      return { type: 'STRING' };
    case 'DATE':
      return { type };
    case 'DECIMAL':
      return { type, precision, scale };
    case 'TIME':
    case 'TIMESTAMP':
      return { type, unit: detail, isAdjustedToUTC: true };
    case 'INT':
    case 'UINT':
      return { type: 'INTEGER', bitWidth: Number(detail), isSigned: type === 'INT' };
    default:
      return undefined;
  }
}
