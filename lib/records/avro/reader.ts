// The reader of Avro's container files: a header, and then blocks of records. The header and each
// block end with the file's own marker, by which a slice finds its first block. A position is the
// offset of a block.
import { crc32 } from '@node-rs/crc32';
import { shareEventLoop } from '../../pacing';
import { fromByteString, toBuffer } from '../../values/byte-string';
import type { Value } from '../../values/types';
import { BATCH_BYTES, Budget } from '../binary/budget';
import { calendarsOf } from '../binary/calendars';
import { CODECS, unknownCodec, type Decompress } from '../binary/codecs';
import { checkSize, Damage, damaged, MAX_BLOCK_BYTES, parsing } from '../binary/damage';
import { openExtent, readAt, type Input } from '../binary/input';
import {
  SOLE_FIELD,
  typedReader,
  type Rows,
  type RowSlice,
  type TypedFile,
} from '../binary/typed-reader';
import { MAX_AVRO_HEADER_BYTES } from '../signatures';
import type { InputBytes } from '../types';
import { Cursor } from './cursor';
import { decoderOf, type Decoder, type Schema } from './schema';

const MARKER_BYTES = 16;
/** Two numbers: how many records, and how many bytes. */
const BLOCK_HEAD_BYTES = 20;
const FIRST_READ_BYTES = 64 * 1024;
const BATCH_ROWS = 2048;
const CHECKSUM_BYTES = 4;
const MAX_NOTES = 10_000;
const ASSUMED_RATIO = 3;

const BLOCK_CODECS = new Map<string, Decompress>([
  ['null', CODECS.none],
  ['deflate', CODECS.deflate],
  ['zstandard', CODECS.zstd],
  ['bzip2', CODECS.bzip2],
  ['xz', CODECS.xz],
  [
    'snappy',
    async (stored, limitBytes) => {
      const end = stored.length - CHECKSUM_BYTES;
      if (end < 0) damaged('a block has no checksum');
      const bytes = await CODECS.snappy(stored.subarray(0, end), limitBytes);
      if (crc32(bytes) !== stored.readUInt32BE(end)) damaged("a block's checksum is wrong");
      return bytes;
    },
  ],
]);

interface Container {
  file: InputBytes;
  marker: Buffer;
  decompress: Decompress;
  /** Gives a record's fields. */
  read: (...args: Parameters<Decoder['read']>) => Value[];
}

export const reader = typedReader('Avro', /^Obj/, open);

async function open(file: InputBytes): Promise<TypedFile> {
  const { notes, marker, end: top } = await readHeader(file);
  const codec = notes.get('avro.codec') ?? 'null';
  const decompress = BLOCK_CODECS.get(codec);
  if (!decompress) throw unknownCodec(codec.slice(0, 40));
  const { type, read } = parsing('its schema', () =>
    decoderOf(JSON.parse(notes.get('avro.schema')!) as Schema, calendarsOf(notes).isJulian),
  );
  const container: Container = {
    file,
    marker,
    decompress,
    read: (from, budget) => {
      const value = read(from, budget);
      return type.kind === 'struct'
        ? ((value as Value[] | null) ?? type.fields.map(() => null))
        : [value];
    },
  };
  return {
    fields: type.kind === 'struct' ? type.fields : [{ name: SOLE_FIELD, type }],
    isEmpty: top === file.sizeBytes,
    textBytes: file.sizeBytes * (codec === 'null' ? 1 : ASSUMED_RATIO),
    divide(sliceBytes) {
      const slices = Math.ceil((file.sizeBytes - top) / sliceBytes);
      return Array.from(
        { length: slices - 1 },
        (_, i) => top + Math.floor(((i + 1) * (file.sizeBytes - top)) / slices),
      );
    },
    async slice({ from, to = file.sizeBytes, start }) {
      const first = from === 0 ? top : (start ?? (await findBlock(container, from)));
      return blocksBetween(container, first, to);
    },
  };
}

async function readHeader(
  file: InputBytes,
): Promise<{ notes: Map<string, string>; marker: Buffer; end: number }> {
  for (let length = FIRST_READ_BYTES; ; length *= 16) {
    const from = new Cursor(await readAt(file, 0, Math.min(length, file.sizeBytes)));
    let total = 0;
    try {
      from.at = 4;
      const text = (): string => fromByteString(from.sized());
      const admit = (count: number): void => {
        if ((total += count) > MAX_NOTES) damaged('its header has too many entries');
      };
      const notes = new Map(from.items((): [string, string] => [text(), text()], admit));
      return { notes, marker: toBuffer(from.fixed(MARKER_BYTES)), end: from.at };
    } catch (error) {
      if (!(error instanceof Damage) || length >= Math.min(file.sizeBytes, MAX_AVRO_HEADER_BYTES))
        throw error;
    }
  }
}

function openFrom(file: InputBytes, offset: number): Input {
  return openExtent(file, { offset, length: file.sizeBytes - offset }, undefined, FIRST_READ_BYTES);
}

/** The first block that starts at or after an offset. A value may look like a marker, so it is a guess. */
async function findBlock({ file, marker }: Container, offset: number): Promise<number> {
  const start = offset - MARKER_BYTES;
  const input = openFrom(file, start);
  for (; await input.fill(MARKER_BYTES); input.at = input.bytes.length - MARKER_BYTES + 1) {
    const found = input.bytes.indexOf(marker, input.at);
    if (found >= 0) return start + input.offset + found - input.at + MARKER_BYTES;
  }
  return file.sizeBytes;
}

/** The blocks that start before `to`. */
function blocksBetween(container: Container, start: number, to: number): RowSlice {
  const input = openFrom(container.file, start);
  return {
    start,
    get end() {
      return start + input.offset;
    },
    describe: (record) => `record ${record} after byte ${start}`,
    async *rows() {
      while (start + input.offset < to) {
        await input.fill(BLOCK_HEAD_BYTES);
        const head = new Cursor(input.bytes.subarray(input.at));
        const [count, storedBytes] = [head.count(), checkSize('a block', head.count())];
        input.at += head.at;
        const stored = await input.take(storedBytes);
        if (count < 0 || !container.marker.equals(await input.take(MARKER_BYTES)))
          damaged('a block does not end with its marker');
        yield* rowsIn(
          container,
          new Cursor(await container.decompress(stored, MAX_BLOCK_BYTES)),
          count,
        );
      }
    },
  };
}

async function* rowsIn({ read }: Container, from: Cursor, total: number): AsyncGenerator<Rows> {
  // Only a record without any value takes no byte, and any number of those could be claimed.
  if (total > from.bytes.length + BATCH_ROWS) damaged('a block claims too many records');
  for (let left = total; left > 0;) {
    const [budget, records] = [new Budget(), [] as Value[][]];
    for (; left > 0 && records.length < BATCH_ROWS && budget.batchBytes < BATCH_BYTES; left--) {
      records.push(read(from, budget));
    }
    const columns = records[0]!.map((_, index) => records.map((record) => record[index]!));
    yield { count: records.length, columns, whole: (row) => records[row]! };
    await shareEventLoop();
  }
  if (from.at !== from.bytes.length) damaged('a block has bytes after its last record');
}
