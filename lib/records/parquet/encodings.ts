// The encodings of a page (Encodings.md of the Parquet format). Each gives one value at a time.
import { wordsOf } from '../../bytes/words';
import type { ByteString } from '../../values/byte-string';
import type { Value } from '../../values/types';
import { checkSize, damaged, parsing, Refusal } from '../binary/damage';
import type { Library, SchemaElement } from './library';

export type Decoder<T = Value> = () => T;

const WIDTHS: Record<string, number> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };
const MAX_BIT_WIDTH = 32;

export function decoderOf(
  encoding: string,
  bytes: Buffer,
  element: SchemaElement,
  library: Library,
): Decoder {
  switch (encoding) {
    case 'PLAIN':
      return plain(bytes, element);
    case 'RLE': {
      const next = hybrid(bytes.subarray(4), 1);
      return element.type === 'BOOLEAN' ? () => next() === 1 : damaged('only booleans have runs');
    }
    case 'BYTE_STREAM_SPLIT':
      return plain(interleave(bytes, widthOf(element)), element);
    case 'DELTA_BINARY_PACKED':
      if (!/^INT(32|64)$/.test(element.type!)) damaged('only integers have deltas');
      return deltas(bytes, element.type === 'INT64', library).next;
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY':
      if (!element.type!.endsWith('BYTE_ARRAY')) damaged('only bytes have lengths');
      return encoding === 'DELTA_BYTE_ARRAY'
        ? prefixed(bytes, library)
        : afterLengths(bytes, library);
    default:
      throw unknownEncoding(element, encoding);
  }
}

export function unknownEncoding({ name }: SchemaElement, encoding: string | undefined): Refusal {
  const reason = `column ${name} has the encoding ${encoding ?? 'of a newer writer'}, which is not supported`;
  return new Refusal(reason, 'Write it again with the default encodings.');
}

/** Runs of one value, and groups of eight in so many bits each. */
export function hybrid(bytes: Buffer, bitWidth: number): Decoder<number> {
  if (bitWidth === 0) return () => 0;
  if (bitWidth > MAX_BIT_WIDTH) damaged('a run is too wide');
  const [byteWidth, range] = [Math.ceil(bitWidth / 8), 2 ** bitWidth];
  let [at, left, repeated, bit] = [0, 0, 0, -1];
  return () => {
    while (left === 0) {
      let header = 0;
      for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        byte = (shift < 32 ? bytes[at++] : undefined) ?? damaged('a page has too few values');
        header |= (byte & 0x7f) << shift;
      }
      const isPacked = (header & 1) === 1;
      left = (header >>> 1) * (isPacked ? 8 : 1);
      bit = isPacked ? 8 * at : -1;
      if (!isPacked) repeated = bytes.readUIntLE(at, byteWidth);
      at += isPacked ? (left / 8) * bitWidth : byteWidth;
    }
    left--;
    if (bit < 0) return repeated;
    const [start, shift] = [bit >>> 3, bit & 7];
    if ((bit += bitWidth) > 8 * bytes.length) damaged('a page has too few values');
    if (bitWidth > 24)
      return Math.floor(bytes.readUIntLE(start, (shift + bitWidth + 7) >> 3) / 2 ** shift) % range;
    const word =
      bytes[start]! |
      (bytes[start + 1]! << 8) |
      (bytes[start + 2]! << 16) |
      (bytes[start + 3]! << 24);
    return (word >>> shift) & (range - 1);
  };
}

function plain(bytes: Buffer, element: SchemaElement): Decoder {
  const words = wordsOf(bytes);
  let at = 0;
  switch (element.type) {
    case 'BOOLEAN':
      return () => ((words.getUint8(at >>> 3) >> (at++ & 7)) & 1) === 1;
    case 'INT32':
      return () => words.getInt32((at += 4) - 4, true);
    case 'INT64':
      return () => words.getBigInt64((at += 8) - 8, true);
    case 'FLOAT':
      return () => words.getFloat32((at += 4) - 4, true);
    case 'DOUBLE':
      return () => words.getFloat64((at += 8) - 8, true);
  }
  const text = bytes.toString('latin1');
  const width = element.type === 'BYTE_ARRAY' ? undefined : widthOf(element);
  return () => {
    const length = width ?? words.getUint32((at += 4) - 4, true);
    return slice(text, at, (at += length));
  };
}

function widthOf({ type, type_length: length = 0 }: SchemaElement): number {
  return WIDTHS[type!] ?? (length > 0 ? length : damaged('a column has no valid width'));
}

function interleave(streams: Buffer, width: number): Buffer {
  const [count, bytes] = [streams.length / width, Buffer.allocUnsafe(streams.length)];
  if (!Number.isInteger(count)) damaged('a page does not hold whole values');
  for (let i = 0; i < bytes.length; i++)
    bytes[i] = streams[(i % width) * count + Math.floor(i / width)]!;
  return bytes;
}

function deltas(
  bytes: Buffer,
  isLong: boolean,
  library: Library,
): { next: Decoder<number | bigint>; rest: Buffer } {
  // A page of NULLs may have no header.
  if (bytes.length === 0) return { next: () => damaged('a page has too few values'), rest: bytes };
  const reader = { view: wordsOf(bytes), offset: 0 };
  const [, miniblocks, count] = [0, 1, 2].map(() => library.readVarInt(reader)) as [
    number,
    number,
    number,
  ];
  if (count > 1 && miniblocks >>> 0 > bytes.length) damaged('a page claims too many blocks');
  checkSize('a page', 8 * count);
  const values = isLong ? new BigInt64Array(count) : new Int32Array(count);
  reader.offset = 0;
  parsing('a page', () => library.deltaBinaryUnpack(reader, count, values));
  let at = 0;
  return {
    next: () => values[at++] ?? damaged('a page has too few values'),
    rest: bytes.subarray(reader.offset),
  };
}

function afterLengths(bytes: Buffer, library: Library): Decoder<ByteString> {
  const { next, rest } = deltas(bytes, false, library);
  const text = rest.toString('latin1');
  let at = 0;
  return () => slice(text, at, (at += next() as number));
}

function prefixed(bytes: Buffer, library: Library): Decoder<ByteString> {
  const { next, rest } = deltas(bytes, false, library);
  const suffix = afterLengths(rest, library);
  let last = '';
  return () => (last = slice(last, 0, next() as number) + suffix());
}

function slice(text: ByteString, start: number, end: number): ByteString {
  return end >= start && end <= text.length
    ? text.slice(start, end)
    : damaged('a value does not fit its page');
}
