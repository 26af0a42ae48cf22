// Values that are stored one after another, as in every dictionary.
import { wordsOf } from '../../bytes/words';
import { NANOS_PER_DAY } from '../../values/calendar';
import type { Value } from '../../values/types';
import { bigintOf } from '../binary/bigint';
import { listOf, Page, pick, Spans, valuesOf, type Column } from '../binary/column';
import { damaged } from '../binary/damage';
import { tooFewValues } from './hybrid';
import type { SchemaElement } from './library';
import type { Leaf } from './schema';

/** Gives the next values of a page, none of which is NULL. */
export type Decoder = (count: number) => Column;

/** Gives the values at these indexes, which are below its `size`. */
export interface Dictionary {
  size: number;
  pick(indexes: ArrayLike<number>): Column;
}

const WIDTHS: Record<string, number> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };
/** A larger dictionary stays in its bytes, which take a fraction of the memory of its values. */
const MAX_DECODED_ENTRIES = 4096;
const JULIAN_DAY_OF_1970 = 2_440_588;
/** Microseconds in 64 bits reach a little further. */
const SAFE_DAYS = 100_000_000;

export function plainDecoder(bytes: Buffer, leaf: Leaf): Decoder {
  if (leaf.element.type === 'BYTE_ARRAY') {
    const next = byteArrays(bytes);
    return (count) => converted(next(count), leaf);
  }
  const stored = fixedWidth(bytes, leaf);
  let taken = 0;
  return (count) => {
    const first = taken;
    if ((taken += count) > stored.size) tooFewValues();
    return listOf(count, (i) => stored.at(first + i));
  };
}

export function dictionaryOf(bytes: Buffer, size: number, leaf: Leaf): Dictionary {
  if (size <= MAX_DECODED_ENTRIES) {
    const all = plainDecoder(bytes, leaf)(size);
    return { size, pick: (indexes) => pick(all, indexes) };
  }
  if (leaf.element.type === 'BYTE_ARRAY') {
    const all = byteArrays(bytes)(size);
    return { size, pick: (indexes) => converted(pick(all, indexes), leaf) };
  }
  const stored = fixedWidth(bytes, leaf);
  if (size > stored.size) tooFewValues();
  return { size, pick: (indexes) => listOf(indexes.length, (i) => stored.at(indexes[i]!)) };
}

export function converted(stored: Column, { convert }: Leaf): Column {
  return convert ? valuesOf(stored).map((value) => convert(value as never)) : stored;
}

/** In bytes. */
export function widthOf({ type, type_length: length = 0 }: SchemaElement): number {
  const width = WIDTHS[type!] ?? length;
  return Number.isInteger(width) && width > 0 ? width : damaged('a column has no valid width');
}

/** Each follows four bytes with its length. */
function byteArrays(bytes: Buffer): (count: number) => Spans {
  let rest = bytes;
  return (count) => {
    const [words, end] = [wordsOf(rest), rest.length];
    if (4 * count > end) tooFewValues();
    const [starts, lengths] = [new Int32Array(count), new Int32Array(count)];
    let at = 0;
    for (let i = 0; i < count; i++) {
      const length = at + 4 <= end ? words.getInt32(at, true) : -1;
      if (length < 0 || length > end - at - 4) damaged('a value does not fit its page');
      starts[i] = at + 4;
      lengths[i] = length;
      at += 4 + length;
    }
    // With only these bytes, their text is short-lived and still in the processor's cache.
    const page = new Page(rest.subarray(0, at));
    rest = rest.subarray(at);
    return new Spans(page, starts, lengths);
  };
}

function fixedWidth(
  bytes: Buffer,
  { element, convert }: Leaf,
): { size: number; at: (index: number) => Value } {
  const read = readerOf(bytes, element);
  return {
    size:
      element.type === 'BOOLEAN' ? 8 * bytes.length : Math.floor(bytes.length / widthOf(element)),
    at: convert ? (index) => convert(read(index) as never) : read,
  };
}

function readerOf(bytes: Buffer, element: SchemaElement): (index: number) => Value {
  const words = wordsOf(bytes);
  switch (element.type) {
    case 'BOOLEAN':
      return (i) => ((bytes[i >>> 3]! >> (i & 7)) & 1) === 1;
    case 'INT32':
      return (i) => words.getInt32(4 * i, true);
    case 'INT64':
      return (i) => words.getBigInt64(8 * i, true);
    case 'FLOAT':
      return (i) => words.getFloat32(4 * i, true);
    case 'DOUBLE':
      return (i) => words.getFloat64(8 * i, true);
    case 'INT96':
      return (i) => int96Time(words, 12 * i);
  }
  const [page, width] = [new Page(bytes), widthOf(element)];
  return (i) => page.slice(width * i, width * (i + 1));
}

/** Spark's own arithmetic wraps around in the farthest years, and this undoes that. */
function int96Time(words: DataView, at: number): bigint {
  const days = words.getInt32(at + 8, true) - JULIAN_DAY_OF_1970;
  const nanos = bigintOf(days) * NANOS_PER_DAY + words.getBigInt64(at, true);
  if (Math.abs(days) < SAFE_DAYS) return nanos;
  return BigInt.asIntN(64, nanos / 1000n) * 1000n + (nanos % 1000n);
}
