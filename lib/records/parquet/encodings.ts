// The encodings of a page's values (Encodings.md of the Parquet format).
import { EMPTY } from '../../bytes/bytes';
import { wordsOf } from '../../bytes/words';
import type { Budget } from '../binary/budget';
import { listOf, Page, Spans } from '../binary/column';
import { checkSize, damaged, parsing, Refusal } from '../binary/damage';
import { Hybrid, tooFewValues } from './hybrid';
import type { Library } from './library';
import { converted, plainDecoder, widthOf, type Decoder, type Dictionary } from './plain';
import type { Leaf } from './schema';

export interface DataPage {
  encoding: string | undefined;
  bytes: Buffer;
  /** How many entries it has, NULLs included. */
  entries: number;
  leaf: Leaf;
  dictionary: Dictionary;
  budget: Budget;
  library: Library;
}

/** Delta encodings are decoded for a whole page, into so many bytes for each value. */
export const DELTA_BYTES = 8;

export function decoderOf(page: DataPage): Decoder {
  const { encoding, bytes, leaf, dictionary } = page;
  const expectType = (pattern: RegExp): boolean =>
    pattern.test(leaf.element.type!) || damaged(`column ${leaf.element.name} has a wrong encoding`);
  switch (encoding) {
    case 'PLAIN':
      return plainDecoder(bytes, leaf);
    case 'RLE_DICTIONARY':
    case 'PLAIN_DICTIONARY': {
      const indexes = new Hybrid(bytes.subarray(1), bytes[0] ?? 1);
      return (count) =>
        dictionary.pick(
          indexes.take(count, dictionary.size - 1, 'a value is not in its dictionary'),
        );
    }
    case 'RLE': {
      expectType(/^BOOLEAN$/);
      const runs = new Hybrid(bytes.subarray(4), 1);
      return (count) => {
        const bits = runs.take(count, 1, 'a boolean is neither true nor false');
        return listOf(count, (i) => bits[i] === 1);
      };
    }
    case 'BYTE_STREAM_SPLIT':
      expectType(/^(INT|FLOAT|DOUBLE|FIXED)/);
      return plainDecoder(interleave(bytes, widthOf(leaf.element)), leaf);
    case 'DELTA_BINARY_PACKED': {
      expectType(/^INT(32|64)$/);
      const kind = leaf.element.type === 'INT64' ? BigInt64Array : Int32Array;
      const { take } = deltas<BigInt64Array | Int32Array>(bytes, page, kind);
      return (count) => {
        const values = take(count);
        return converted(
          listOf(count, (i) => values[i]!),
          leaf,
        );
      };
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      expectType(/BYTE_ARRAY$/);
      const next = encoding === 'DELTA_BYTE_ARRAY' ? prefixed(page) : afterLengths(bytes, page);
      return (count) => converted(next(count), leaf);
    }
    default:
      throw unknownEncoding(leaf, encoding);
  }
}

export function unknownEncoding({ element }: Leaf, encoding: string | undefined): Refusal {
  const reason = `column ${element.name} has the encoding ${encoding ?? 'of a newer writer'}, which is not supported`;
  return new Refusal(reason, 'Write it again with the default encodings.');
}

function interleave(streams: Buffer, width: number): Buffer {
  const [count, bytes] = [streams.length / width, Buffer.allocUnsafe(streams.length)];
  if (!Number.isInteger(count)) damaged('a page does not hold whole values');
  for (let stream = 0, at = 0; at < streams.length; stream++) {
    for (let i = 0; i < count; i++) bytes[i * width + stream] = streams[at++]!;
  }
  return bytes;
}

/** `rest` is what follows the integers. */
function deltas<Integers extends Int32Array | BigInt64Array>(
  bytes: Buffer,
  { entries, library }: DataPage,
  Kind: new (count: number) => Integers,
): { take: (count: number) => Integers; rest: Buffer } {
  const reader = { view: wordsOf(bytes), offset: 0 };
  // A page of NULLs may have no header.
  const [blockSize = 0, miniblocks = 0, total = 0] =
    bytes.length > 0 ? parsing('a page', () => listOf(3, () => library.readVarInt(reader))) : [];
  // With other blocks, the library might never end.
  const areBlocksValid =
    blockSize > 0 &&
    miniblocks > 0 &&
    miniblocks <= bytes.length &&
    blockSize % (8 * miniblocks) === 0;
  if (total < 0 || total > entries || (total > 1 && !areBlocksValid)) {
    damaged("a page's deltas have a wrong header");
  }
  checkSize('a page', DELTA_BYTES * total);
  const values = new Kind(total);
  reader.offset = 0;
  if (bytes.length > 0) parsing('a page', () => library.deltaBinaryUnpack(reader, total, values));
  let taken = 0;
  return {
    take: (count) =>
      (taken += count) <= total
        ? (values.subarray(taken - count, taken) as Integers)
        : tooFewValues(),
    rest: bytes.subarray(reader.offset),
  };
}

function afterLengths(bytes: Buffer, context: DataPage): (count: number) => Spans {
  const { take, rest } = deltas(bytes, context, Int32Array);
  const page = new Page(rest);
  let end = 0;
  return (count) => {
    const [start, lengths] = [end, take(count)];
    for (const length of lengths) {
      if (length < 0 || (end += length) > rest.length) damaged('a value does not fit its page');
    }
    return Spans.inRow(page, start, lengths);
  };
}

/** Each value starts with so many bytes of the one before. */
function prefixed(context: DataPage): (count: number) => Spans {
  const { take, rest } = deltas(context.bytes, context, Int32Array);
  const nextSuffixes = afterLengths(rest, context);
  let last: Buffer = EMPTY;
  return (count) => {
    const [prefixes, suffixes] = [take(count), nextSuffixes(count)];
    let [sizeBytes, length] = [0, last.length];
    const lengths = prefixes.map((prefix, i) => {
      if (prefix < 0 || prefix > length) damaged('a prefix is longer than its value');
      sizeBytes += length = prefix + suffixes.lengths[i]!;
      return length;
    });
    context.budget.add(0, sizeBytes);
    const bytes = Buffer.allocUnsafe(sizeBytes);
    const from = suffixes.page.bytes;
    let [previous, start, at] = [last, 0, 0];
    for (let i = 0; i < count; i++) {
      const own = at;
      for (let j = start, end = j + prefixes[i]!; j < end; j++) bytes[at++] = previous[j]!;
      for (let j = suffixes.starts[i]!; at < own + lengths[i]!; j++) bytes[at++] = from[j]!;
      previous = bytes;
      start = own;
    }
    last = previous.subarray(start);
    return Spans.inRow(new Page(bytes), 0, lengths);
  };
}
