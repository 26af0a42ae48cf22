// What a column's stored values mean (LogicalTypes.md of the Parquet format).
import { signedOf, toBuffer, type ByteString } from '../../values/byte-string';
import { fromJulianDays, fromJulianTime, NANOS_PER_DAY } from '../../values/calendar';
import { Decimal, MAX_DIGITS } from '../../values/decimal';
import { timeOfDayText, uuidText } from '../../values/format';
import { TYPES, type Conversion, type DataType } from '../../values/types';
import { damaged } from '../binary/damage';
import type { Library, SchemaElement } from './library';

/** `convert` takes a boolean, a number for 32 bits, a bigint for INT64, or else bytes. */
export type Meaning = [type: DataType, convert?: Conversion];

/** Which of a file's times count days before 1582 in the Julian calendar. */
export interface Calendars {
  isJulian: boolean;
  isInt96Julian: boolean;
}

const NANOS = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const JULIAN_DAY_OF_1970 = 2_440_588;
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
      return [
        TYPES.timestamp,
        calendars.isInt96Julian
          ? (bytes: ByteString) => fromJulianTime(int96Time(bytes))
          : int96Time,
      ];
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
  switch (logical?.type) {
    case 'NULL':
      return [TYPES.void, () => null];
    case 'DECIMAL':
      return decimal(logical, BigInt);
    case 'DATE':
      return [
        TYPES.date,
        (days: number) => (isJulian ? fromJulianDays(Number(days)) : Number(days)),
      ];
    case 'TIME':
      return [TYPES.string, (time: number) => timeOfDayText(BigInt(time) * NANOS[logical.unit])];
    case 'TIMESTAMP': {
      const nanos = NANOS[logical.unit];
      if (!logical.isAdjustedToUTC) return [TYPES.timestamp_ntz, (time: bigint) => time * nanos];
      return [
        TYPES.timestamp,
        (time: bigint) => (isJulian ? fromJulianTime(time * nanos) : time * nanos),
      ];
    }
    case 'INTEGER':
      if (logical.isSigned)
        return [SIGNED[logical.bitWidth] ?? (bits === 32 ? TYPES.int : TYPES.bigint), BigInt];
      // Like Spark, it takes the next wider type for one without a sign.
      if (bits === 64)
        return decimal({ precision: 20, scale: 0 }, (n: bigint) => BigInt.asUintN(64, n));
      return [
        { 8: TYPES.smallint, 16: TYPES.int }[logical.bitWidth] ?? TYPES.bigint,
        (n: number) => BigInt(n >>> 0),
      ];
    default:
      return bits === 32 ? [TYPES.int, BigInt] : [TYPES.bigint];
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
  if (!(scale >= 0 && scale <= MAX_DIGITS && precision > 0 && precision <= MAX_DIGITS))
    damaged('a decimal has no valid precision');
  return [{ kind: 'decimal', precision, scale }, (stored) => new Decimal(unscaled(stored), scale)];
}

/** Spark's own arithmetic wraps around in the farthest years, and this undoes that. */
function int96Time(stored: ByteString): bigint {
  const bytes = toBuffer(stored);
  const nanos =
    BigInt(bytes.readInt32LE(8) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + bytes.readBigInt64LE();
  return BigInt.asIntN(64, nanos / 1000n) * 1000n + (nanos % 1000n);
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
