// How each of ORC's types is stored in the streams of a stripe.
import { EMPTY } from '../../bytes/bytes';
import { wordsOf } from '../../bytes/words';
import { fromJulianDays, fromJulianTime, NANOS_PER_SECOND } from '../../values/calendar';
import { Decimal } from '../../values/decimal';
import { TYPES, unionOf, type DataType, type Value } from '../../values/types';
import { Zone } from '../../values/zone';
import type { Budget } from '../binary/budget';
import {
  countPresent,
  listOf,
  Page,
  pick,
  Spans,
  valuesOf,
  withNulls,
  type Column,
} from '../binary/column';
import { checkSize, damaged, Refusal } from '../binary/damage';
import { inputOver, type Input } from '../binary/input';
import type { Messages, OrcType } from './messages';
import {
  booleanRun,
  byteRun,
  integerRun,
  Runs,
  toBigint,
  unzigzag,
  varint,
  type Integer,
} from './runs';

export const STREAMS = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 };

export interface ColumnType extends OrcType {
  /** Its place among the file's types, which streams refer to. */
  id: number;
  type: DataType;
  children: ColumnType[];
}

export interface Stripe {
  footer: Messages['StripeFooter'];
  stream(column: number, kind: number): Input | undefined;
  budget: Budget;
  /** Days before 1582 are counted in the Julian calendar. */
  isJulian: boolean;
  isFromJava: boolean;
  /** A draft of ORC 2, in which a short decimal is stored like an integer. */
  hasShortDecimals: boolean;
}

type Read = (count: number) => Promise<Column>;

/** Times are stored as seconds since the start of 2015. */
const ORC_EPOCH = 1_420_070_400n * NANOS_PER_SECOND;
const START_OF_1900 = -2_208_988_800n * NANOS_PER_SECOND;
const MAX_SHORT_DIGITS = 18;
/** Where a value starts and its length, and that length again while it is decoded. */
const DICTIONARY_ENTRY_BYTES = 16;
/** What the nanoseconds of a time are multiplied by, for each value of their low three bits. */
const NANO_SCALES = [1n, 100n, 1000n, 10_000n, 100_000n, 1_000_000n, 10_000_000n, 100_000_000n];

/** By the number of its kind. Geometries are bytes. */
const KINDS =
  'boolean tinyint smallint int bigint float double string binary timestamp_ntz array map struct union decimal date string string timestamp binary binary'.split(
    ' ',
  );

export function typeOf(
  { kind, fieldNames, precision, scale, attributes }: OrcType,
  parts: DataType[],
): DataType {
  const name = KINDS[kind];
  const partCount =
    { array: 1, map: 2, struct: fieldNames.length, union: parts.length }[name!] ?? 0;
  if (parts.length !== partCount) damaged('a type has the wrong number of parts');
  switch (name) {
    case undefined:
      throw new Refusal(
        `it has a column of type ${kind}, which is not supported`,
        'Write it again without that column.',
      );
    case 'array':
      return { kind: name, element: parts[0]! };
    case 'map':
      return { kind: name, key: parts[0]!, value: parts[1]! };
    case 'struct':
      return { kind: name, fields: parts.map((type, i) => ({ name: fieldNames[i]!, type })) };
    case 'union':
      return unionOf(parts);
    case 'decimal':
      if (precision > 38 || scale > 38) damaged('a decimal has no valid precision');
      // Before Hive 0.13, each value had a scale of its own.
      return precision === 0 ? TYPES.number : { kind: name, precision, scale };
    case 'bigint': {
      // Spark stores a time without a zone as microseconds, and notes its own type.
      const own = attributes.find(({ key }) => key === 'spark.sql.catalyst.type')?.value;
      return own === 'timestamp_ntz' ? TYPES.timestamp_ntz : TYPES.bigint;
    }
    default:
      return TYPES[name as keyof typeof TYPES];
  }
}

/** The other streams hold only the values that are present. */
export function openColumn(column: ColumnType, stripe: Stripe): Read {
  const readPresent = new ColumnStreams(column, stripe).reader();
  const stream = stripe.stream(column.id, STREAMS.present);
  const presence = stream && new Runs(stream, booleanRun);
  return async (count) => {
    stripe.budget.add(count);
    if (!presence) return readPresent(count);
    const flags = await presence.take(count);
    return withNulls(await readPresent(countPresent(flags, 1)), flags, 1);
  };
}

class ColumnStreams {
  private readonly encoding: Stripe['footer']['columns'][number];

  constructor(
    private readonly column: ColumnType,
    private readonly stripe: Stripe,
  ) {
    this.encoding = stripe.footer.columns[column.id] ?? damaged('a column has no encoding');
  }

  reader(): Read {
    const { kind } = this.column.type;
    switch (KINDS[this.column.kind] === 'union' ? 'union' : kind) {
      case 'boolean':
        return mapped(new Runs(this.input('data'), booleanRun), (bit) => bit === 1);
      case 'tinyint':
        return mapped(new Runs(this.input('data'), byteRun), (byte) =>
          toBigint((byte << 24) >> 24),
        );
      case 'float':
      case 'double':
        return this.floats(kind === 'float' ? 4 : 8);
      case 'string':
      case 'binary':
        return this.encoding.kind % 2 === 1 ? this.fromDictionary() : this.strings();
      case 'date':
        return mapped(this.integers('data', true), (days) =>
          this.stripe.isJulian ? fromJulianDays(Number(days)) : Number(days),
        );
      case 'timestamp':
      case 'timestamp_ntz':
        if (KINDS[this.column.kind] === 'bigint') {
          return mapped(this.integers('data', true), (micros) => 1000n * toBigint(micros));
        }
        return this.times(
          kind === 'timestamp' ? 'UTC' : this.stripe.footer.writerTimezone || 'UTC',
        );
      case 'decimal':
      case 'number':
        return this.decimals();
      case 'struct':
        return this.structs();
      case 'array':
        return this.lists(openColumn(this.column.children[0]!, this.stripe));
      case 'map':
        return this.lists(this.structs());
      case 'union':
        return this.unions();
      default:
        return mapped(this.integers('data', true), toBigint);
    }
  }

  /** A writer may leave out a stream that is empty. */
  private input(kind: keyof typeof STREAMS): Input {
    return this.stripe.stream(this.column.id, STREAMS[kind]) ?? inputOver(EMPTY);
  }

  private integers(kind: keyof typeof STREAMS, isSigned: boolean): Runs<Integer> {
    return new Runs(this.input(kind), integerRun(this.encoding.kind < 2 ? 1 : 2, isSigned));
  }

  private floats(width: 4 | 8): Read {
    const input = this.input('data');
    return async (count) => {
      const words = wordsOf(await input.take(count * width));
      return listOf(count, (i) =>
        width === 4 ? words.getFloat32(4 * i, true) : words.getFloat64(8 * i, true),
      );
    };
  }

  private strings(): Read {
    const [input, runs] = [this.input('data'), this.integers('length', false)];
    return async (count) => {
      const { lengths, total } = await takeLengths(runs, count);
      this.stripe.budget.add(0, total);
      return Spans.inRow(new Page(await input.take(total)), 0, lengths);
    };
  }

  private fromDictionary(): Read {
    const runs = this.integers('data', false);
    let dictionary: Spans | undefined;
    return async (count) => {
      dictionary ??= await this.readDictionary();
      const indexes = (await runs.take(count)).map(Number);
      for (const index of indexes) {
        if (index < 0 || index >= dictionary.length) damaged('a value is not in its dictionary');
      }
      return pick(dictionary, indexes);
    };
  }

  private async readDictionary(): Promise<Spans> {
    const { dictionarySize } = this.encoding;
    const indexBytes = checkSize('a dictionary', DICTIONARY_ENTRY_BYTES * dictionarySize);
    const { lengths, total } = await takeLengths(this.integers('length', false), dictionarySize);
    this.stripe.budget.hold(this, indexBytes + checkSize('a dictionary', total));
    return Spans.inRow(new Page(await this.input('dictionary').take(total)), 0, lengths);
  }

  /** What the writer's clock showed, which is what Hive and Spark read back in any zone. */
  private times(zoneName: string): Read {
    const { isJulian, isFromJava } = this.stripe;
    const zone = Zone.named(zoneName);
    if (!zone)
      throw new Refusal(
        `it was written in the unknown time zone ${zoneName.slice(0, 100)}`,
        'Write it again in UTC.',
      );
    const epoch = zone.toInstant(ORC_EPOCH);
    // Java's old classes know no zone's history before 1900, and take its standard time of today.
    const earlyOffset =
      BigInt(Math.min(zone.offsetAt(1_893_456_000), zone.offsetAt(1_909_094_400))) *
      NANOS_PER_SECOND;
    return zipped(
      this.integers('data', true),
      this.integers('secondary', false),
      (seconds, stored) => {
        // The low three bits say how many zeros were left out. C++ stores some as negative.
        const packed = BigInt.asIntN(64, toBigint(stored));
        const nanos = (packed >> 3n) * NANO_SCALES[Number(packed & 7n)]!;
        const whole = epoch + toBigint(seconds) * NANOS_PER_SECOND;
        // Writers round the seconds before 1970 towards zero.
        const instant = whole + nanos - (whole < 0n && nanos > 999_999n ? NANOS_PER_SECOND : 0n);
        const clock =
          isFromJava && instant < START_OF_1900 ? instant + earlyOffset : zone.toClock(instant);
        return isJulian ? fromJulianTime(clock) : clock;
      },
    );
  }

  private decimals(): Read {
    const { precision, scale } = this.column;
    if (this.stripe.hasShortDecimals && precision > 0 && precision <= MAX_SHORT_DIGITS) {
      return mapped(
        new Runs(this.input('data'), integerRun(2, true)),
        (n) => new Decimal(toBigint(n), scale),
      );
    }
    const digits = new Runs<Integer>(this.input('data'), (input, to) =>
      to.push(unzigzag(varint(input))),
    );
    return zipped(digits, this.integers('secondary', true), (unscaled, ownScale) => {
      const value = Decimal.of(toBigint(unscaled), Number(ownScale));
      return precision === 0 || value.scale === scale ? value : new Decimal(value.at(scale), scale);
    });
  }

  private structs(): Read {
    const readers = this.column.children.map((child) => openColumn(child, this.stripe));
    return async (count) => {
      this.stripe.budget.add(count);
      const fields: Value[][] = [];
      for (const read of readers) fields.push(valuesOf(await read(count)));
      return listOf(count, (i) => fields.map((values) => values[i]!));
    };
  }

  private lists(readElements: Read): Read {
    const runs = this.integers('length', false);
    return async (count) => {
      const { lengths, total } = await takeLengths(runs, count);
      const elements = valuesOf(await readElements(total));
      let at = 0;
      return lengths.map((length) => elements.slice(at, (at += length)));
    };
  }

  private unions(): Read {
    const runs = new Runs(this.input('data'), byteRun);
    const readers = this.column.children.map((child) => openColumn(child, this.stripe));
    return async (count) => {
      this.stripe.budget.add(count * readers.length);
      const tags = await runs.take(count);
      if (tags.some((tag) => tag >= readers.length)) damaged('a union has no such member');
      const members: Value[][] = [];
      for (const [own, read] of readers.entries()) {
        members.push(valuesOf(withNulls(await read(countPresent(tags, own)), tags, own)));
      }
      return listOf(count, (i) => members.map((values) => values[i]!));
    };
  }
}

async function takeLengths(
  runs: Runs<Integer>,
  count: number,
): Promise<{ lengths: number[]; total: number }> {
  const lengths = await runs.take(count);
  let total = 0;
  for (let i = 0; i < count; i++) {
    const length = (lengths[i] = Number(lengths[i]));
    total += length >= 0 ? length : damaged('a length is negative');
  }
  return { lengths: lengths as number[], total };
}

function mapped<T>(runs: Runs<T>, convert: (stored: T) => Value): Read {
  return async (count) => (await runs.take(count)).map((stored) => convert(stored));
}

function zipped(a: Runs<Integer>, b: Runs<Integer>, join: (a: Integer, b: Integer) => Value): Read {
  return async (count) => {
    const [first, second] = [await a.take(count), await b.take(count)];
    return first.map((value, i) => join(value, second[i]!));
  };
}
