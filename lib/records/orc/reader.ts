// The reader of ORC. A file ends with its footer, a postscript and the postscript's length. The
// footer lists stripes, and each stripe ends with a list of its streams, a few for each column.
import { sum } from '../../lists';
import { CODECS, unknownCodec, type Decompress } from '../binary/codecs';
import { checkSize, damaged, Refusal } from '../binary/damage';
import { Input, inputOver, openExtents, readAt, type Extent } from '../binary/input';
import { columnarFile, type BatchSize, type ColumnReader } from '../binary/row-groups';
import { checkSchemaSize, SOLE_FIELD, typedReader, type TypedFile } from '../binary/typed-reader';
import type { InputBytes } from '../types';
import { openColumn, STREAMS, typeOf, type Column } from './columns';
import { decode, type Messages, type OrcType } from './messages';

const USUAL_FOOTER_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;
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
const ACID_FIELDS = 'operation,originalTransaction,bucket,rowId,currentTransaction,row';

export const reader = typedReader('ORC', /^ORC/, open);

async function open(file: InputBytes): Promise<TypedFile> {
  const tail = await readAt(
    file,
    Math.max(0, file.sizeBytes - USUAL_FOOTER_BYTES),
    Math.min(USUAL_FOOTER_BYTES, file.sizeBytes),
  );
  const endBytes = 1 + tail.at(-1)!;
  const postscript = decode('PostScript', tail.subarray(-endBytes, -1));
  if (postscript.footerLength === 0) damaged('it has no footer, as if it was cut short');
  const unpack = unpackerOf(postscript);
  async function readMessage<Name extends 'Footer' | 'StripeFooter'>(
    name: Name,
    { offset, length }: Extent,
  ): Promise<Messages[Name]> {
    checkSize('a footer', length, MAX_FOOTER_BYTES);
    const at = offset - (file.sizeBytes - tail.length);
    const input = unpack(
      inputOver(at >= 0 ? tail.subarray(at, at + length) : await readAt(file, offset, length)),
    );
    if (await input.fill(MAX_FOOTER_BYTES + 1))
      checkSize('a footer', input.available, MAX_FOOTER_BYTES);
    return decode(name, await input.take(input.available));
  }
  const { footerLength } = postscript;
  const footer = await readMessage('Footer', {
    offset: file.sizeBytes - endBytes - footerLength,
    length: footerLength,
  });
  if (footer.encryption.length > 0) {
    throw new Refusal(
      'it has encrypted columns',
      'Write a copy without encryption, with a job that has the keys.',
    );
  }
  if (sum(footer.stripes, (stripe) => stripe.numberOfRows) !== footer.numberOfRows)
    damaged('its counts of rows do not add up');
  const root = treeOf(footer.types);
  if (root.fieldNames.join() === ACID_FIELDS) {
    throw new Refusal(
      'it holds changes to a Hive ACID table, and not its rows',
      'Export the table with INSERT OVERWRITE DIRECTORY, and import that.',
    );
  }
  const columns = root.fieldNames.length > 0 ? root.children : [root];
  const fields = columns.map(({ type }, i) => ({ name: root.fieldNames[i] ?? SOLE_FIELD, type }));
  const isFromJava = footer.writer === JAVA_WRITER;
  const traits = {
    isFromJava,
    isJulian: footer.calendar === JULIAN_CALENDAR || (footer.calendar === 0 && isFromJava),
    hasShortDecimals: postscript.version[0] === 1,
  };

  const groups = footer.stripes.map(
    ({ offset, indexLength, dataLength, footerLength: length, numberOfRows }) => {
      async function openStripe(wanted: number[], size: BatchSize): Promise<ColumnReader[]> {
        const own = await readMessage('StripeFooter', {
          offset: offset + indexLength + dataLength,
          length,
        });
        const ids = new Set(wanted.flatMap((index) => idsOf(columns[index]!)));
        const streams = openStreams(file, offset, own, ids);
        const stream = (column: number, kind: number): Input | undefined => {
          const stored = streams.get(`${column}/${kind}`);
          return stored && unpack(stored);
        };
        return wanted.map((index) => ({
          read: openColumn(columns[index]!, { ...traits, footer: own, stream, size }),
        }));
      }
      return { offset, rows: numberOfRows, open: openStripe };
    },
  );
  return columnarFile(file, fields, groups);
}

/** A compressed stream is a row of chunks, each after three bytes with its length and a flag. */
function unpackerOf({
  compression,
  compressionBlockSize,
}: Messages['PostScript']): (stored: Input) => Input {
  const decompress = COMPRESSIONS[compression] ?? 'an unknown codec';
  if (typeof decompress === 'string') throw unknownCodec(decompress);
  if (decompress === CODECS.none) return (stored) => stored;
  const limitBytes = Math.min(compressionBlockSize, MAX_CHUNK_BYTES);
  return (stored) =>
    new Input(async () => {
      if (!(await stored.fill(1))) return undefined;
      const header = (await stored.take(3)).readUIntLE(0, 3);
      const chunk = await stored.take(header >> 1);
      return header & 1 ? chunk : decompress(chunk, limitBytes);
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
function treeOf(types: OrcType[]): Column {
  let visited = 0;
  function visit(id: number, depth: number): Column {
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

function idsOf({ id, children }: Column): number[] {
  return [id, ...children.flatMap(idsOf)];
}
