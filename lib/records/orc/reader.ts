// The reader of ORC. A file ends with its footer, a postscript and the postscript's length. The
// footer lists stripes, and each stripe ends with a list of its streams, a few for each column.
import { sum } from '../../lists';
import type { Budget } from '../binary/budget';
import { CODECS, unknownCodec, type Decompress } from '../binary/codecs';
import {
  checkSize,
  damaged,
  encrypted,
  MAX_FOOTER_BYTES,
  Refusal,
  USUAL_FOOTER_BYTES,
} from '../binary/damage';
import { Input, inputOver, openExtents, readAt, type Extent } from '../binary/input';
import { columnarFile, type ColumnReader, type RowGroup } from '../binary/row-groups';
import { checkSchemaSize, SOLE_FIELD, typedReader, type TypedFile } from '../binary/typed-reader';
import { endsLikeOrc } from '../signatures';
import type { InputBytes } from '../types';
import { openColumn, STREAMS, typeOf, type ColumnType } from './columns';
import { decode, type Messages, type OrcType } from './messages';

/** A chunk's header has 23 bits for its length. */
const MAX_CHUNK_BYTES = 2 ** 23;
const COMPRESSIONS: (Decompress | string)[] = [
  CODECS.none,
  CODECS.deflate,
  CODECS.snappy,
  'LZO',
  CODECS.lz4,
  CODECS.zstd,
  CODECS.brotli,
];
const [JAVA_WRITER, JULIAN_CALENDAR] = [0, 1];
const STRUCT_KIND = 12;
const ACID_FIELDS = 'operation,originalTransaction,bucket,rowId,currentTransaction,row';

export const reader = typedReader('ORC', /^ORC/, open);

async function open(file: InputBytes): Promise<TypedFile> {
  const { postscript, footer, unpack, readMessage } = await readTail(file);
  if (footer.encryption.length > 0) throw encrypted();
  if (sum(footer.stripes, (stripe) => stripe.numberOfRows) !== footer.numberOfRows) {
    damaged('its counts of rows do not add up');
  }
  const root = treeOf(footer.types);
  if (root.fieldNames.join() === ACID_FIELDS) {
    throw new Refusal(
      'it holds changes to a Hive ACID table, and not its rows',
      'Export the table with INSERT OVERWRITE DIRECTORY, and import that.',
    );
  }
  const isStruct = root.kind === STRUCT_KIND;
  const columns = isStruct ? root.children : [root];
  const fields = columns.map(({ type }, i) => ({
    name: isStruct ? root.fieldNames[i]! : SOLE_FIELD,
    type,
  }));
  const isFromJava = footer.writer === JAVA_WRITER;
  const traits = {
    isFromJava,
    isJulian: footer.calendar === JULIAN_CALENDAR || (footer.calendar === 0 && isFromJava),
    hasShortDecimals: postscript.version[0] === 1,
  };

  async function openStripe(
    { offset, indexLength, dataLength, footerLength }: Messages['Footer']['stripes'][number],
    wanted: number[],
    budget: Budget,
  ): Promise<ColumnReader[]> {
    const extent = { offset: offset + indexLength + dataLength, length: footerLength };
    const own = await readMessage('StripeFooter', extent);
    const ids = new Set(wanted.flatMap((index) => idsOf(columns[index]!)));
    const streams = openStreams(file, offset, own, ids);
    const stream = (column: number, kind: number): Input | undefined => {
      const stored = streams.get(`${column}/${kind}`);
      return stored && unpack(stored, budget);
    };
    return wanted.map((index) => ({
      read: openColumn(columns[index]!, { ...traits, footer: own, stream, budget }),
    }));
  }
  const groups = footer.stripes.map((stripe): RowGroup => ({
    offset: stripe.offset,
    rows: stripe.numberOfRows,
    open: (wanted, budget) => openStripe(stripe, wanted, budget),
  }));
  return columnarFile(file, fields, groups);
}

type Unpack = (stored: Input, budget?: Budget) => Input;

interface Tail {
  postscript: Messages['PostScript'];
  footer: Messages['Footer'];
  unpack: Unpack;
  readMessage: <Name extends keyof Messages>(name: Name, at: Extent) => Promise<Messages[Name]>;
}

async function readTail(file: InputBytes): Promise<Tail> {
  const start = Math.max(0, file.sizeBytes - USUAL_FOOTER_BYTES);
  const tail = await readAt(file, start, file.sizeBytes - start);
  if (!endsLikeOrc(tail.toString('latin1'))) damaged('it has no footer, as if it was cut short');
  const endBytes = 1 + tail.at(-1)!;
  const postscript = decode('PostScript', tail.subarray(-endBytes, -1));
  const unpack = unpackerOf(postscript);
  const readMessage: Tail['readMessage'] = async (name, { offset, length }) => {
    checkSize('a footer', length, MAX_FOOTER_BYTES);
    const at = offset - start;
    const isAtHand = at >= 0 && at + length <= tail.length;
    const input = unpack(
      inputOver(isAtHand ? tail.subarray(at, at + length) : await readAt(file, offset, length)),
    );
    await input.fill(MAX_FOOTER_BYTES + 1);
    return decode(name, await input.take(checkSize('a footer', input.available, MAX_FOOTER_BYTES)));
  };
  const { footerLength: length } = postscript;
  const footer = await readMessage('Footer', {
    offset: file.sizeBytes - endBytes - length,
    length,
  });
  return { postscript, footer, unpack, readMessage };
}

/** A compressed stream is a row of chunks, each after three bytes with its length and a flag. */
function unpackerOf({ compression, compressionBlockSize }: Messages['PostScript']): Unpack {
  const decompress = COMPRESSIONS[compression] ?? 'an unknown codec';
  if (typeof decompress === 'string') throw unknownCodec(decompress);
  if (decompress === CODECS.none) return (stored) => stored;
  const limitBytes = Math.min(compressionBlockSize, MAX_CHUNK_BYTES);
  return (stored, budget) =>
    new Input(async () => {
      if (!(await stored.fill(1))) return undefined;
      const header = (await stored.take(3)).readUIntLE(0, 3);
      const chunk = await stored.take(header >> 1);
      const bytes = header & 1 ? chunk : await decompress(chunk, limitBytes);
      budget?.hold(stored, bytes.length);
      return bytes;
    });
}

function openStreams(
  file: InputBytes,
  start: number,
  { streams }: Messages['StripeFooter'],
  ids: Set<number>,
): Map<string, Input> {
  const kinds = Object.values(STREAMS);
  let end = start;
  const extents = streams
    .map((stream) => ({ ...stream, offset: (end += stream.length) - stream.length }))
    .filter(({ column, kind, length }) => ids.has(column) && kinds.includes(kind) && length > 0);
  const inputs = openExtents(file, extents);
  return new Map(extents.map(({ column, kind }, i) => [`${column}/${kind}`, inputs[i]!]));
}

/** The types are listed in the order in which a walk from the root meets them. */
function treeOf(types: OrcType[]): ColumnType {
  let visited = 0;
  function visit(id: number, depth: number): ColumnType {
    checkSchemaSize(types.length, depth);
    const type =
      (id === visited++ ? types[id] : undefined) ?? damaged('its types are out of order');
    const children = type.subtypes.map((child) => visit(child, depth + 1));
    return {
      ...type,
      id,
      children,
      type: typeOf(
        type,
        children.map((child) => child.type),
      ),
    };
  }
  return visit(0, 0);
}

function idsOf({ id, children }: ColumnType): number[] {
  return [id, ...children.flatMap(idsOf)];
}
