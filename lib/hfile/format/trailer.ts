import { BulkLoadError } from '../../errors';
import { CODEC_NAMES, isCompression } from '../codecs';
import { corrupt, unsupported, type Place } from '../file-errors';
import type { Compression } from '../types';
import { ByteReader } from './byte-reader';
import { printableName } from './keys';
import { decodeMessage, encodeMessage } from './messages';

const TRAILER_MAGIC = 'TRABLK"$';
export const TRAILER_BYTES = 4096;
const OLD_TRAILER_BYTES: Record<number, number> = { 1: 60, 2: 212 };
const MAX_INDEX_LEVELS = 16;

/** The name that HBase writes for the ordinary order, so that version 1.x can read it too. */
export const COMPARATOR = 'org.apache.hadoop.hbase.KeyValue$KVComparator';
const ORDINARY_COMPARATORS = new Set([
  '',
  COMPARATOR,
  'org.apache.hadoop.hbase.KeyValue$KeyComparator',
  'org.apache.hadoop.hbase.CellComparator',
  'org.apache.hadoop.hbase.CellComparatorImpl',
  'org.apache.hadoop.hbase.InnerStoreCellComparator',
]);

interface TrailerFields {
  fileInfoOffset: number;
  loadOnOpenOffset: number;
  uncompressedIndexBytes: number;
  uncompressedBytes: number;
  rootIndexCount: number;
  metaBlockCount: number;
  cellCount: number;
  indexLevels: number;
  firstDataBlockOffset: number;
  lastDataBlockOffset: number;
}

/** FixedFileTrailer. It has no checksum, so its fields are checked against the blocks. */
export interface Trailer extends TrailerFields {
  place: Place;
  majorVersion: number;
  minorVersion: number;
  comparator: string;
  compression: Compression;
}

interface TrailerMessage extends TrailerFields {
  comparator: string;
  codecId: number;
  encryptionKey: Buffer;
}

/** Returns undefined if `tail`, the file's last bytes, does not end in a trailer. */
export function parseTrailer(tail: Buffer, name: string, fileBytes: number): Trailer | undefined {
  if (tail.length < 4) return undefined;
  const minorVersion = tail[tail.length - 4]!;
  const majorVersion = tail.readUIntBE(tail.length - 3, 3);
  const sizeBytes = OLD_TRAILER_BYTES[majorVersion] ?? TRAILER_BYTES;
  if (sizeBytes > tail.length) return undefined;
  const place = { name, offset: fileBytes - sizeBytes };
  const input = new ByteReader(tail.subarray(-sizeBytes, -4), place);
  if (input.slice(8).toString('latin1') !== TRAILER_MAGIC) return undefined;
  checkVersion(name, majorVersion, minorVersion);
  const message = decodeMessage<TrailerMessage>('Trailer', input.slice(input.varint()), place);
  const { codecId, encryptionKey, ...fields } = message;
  if (encryptionKey.length > 0) throw unsupported(name, 'it is encrypted', 'without encryption');
  const compression = compressionOf(codecId, place);
  checkFields(message, place);
  return { ...fields, place, majorVersion, minorVersion, compression };
}

export function encodeTrailer(fields: TrailerFields, compression: Compression): Buffer {
  const bytes = Buffer.alloc(TRAILER_BYTES);
  const codecId = CODEC_NAMES.indexOf(compression);
  bytes.write(TRAILER_MAGIC, 'latin1');
  encodeMessage('Trailer', { ...fields, comparator: COMPARATOR, codecId }).copy(bytes, 8);
  bytes.writeInt32BE((3 << 24) | 3, TRAILER_BYTES - 4);
  return bytes;
}

/** The versions that an HBase 2 server opens (HFileInfo.checkFileVersion). */
function checkVersion(name: string, major: number, minor: number): void {
  if (major === 3 || (major === 2 && minor >= 3)) return;
  const reason = `it is an HFile of version ${major}.${minor}, and only 2.3 and 3 are supported`;
  throw new BulkLoadError('Unsupported', {
    subject: name,
    reason,
    remedy: 'Write the file with HBase 0.96 or later, with hfile.format.version set to 2 or 3.',
  });
}

function compressionOf(codecId: number, place: Place): Compression {
  const codec = CODEC_NAMES[codecId] ?? `codec number ${codecId}`;
  if (isCompression(codec)) return codec;
  const reason = `it is compressed with ${codec}, which is not supported`;
  throw unsupported(place.name, reason, 'with NONE, GZ, SNAPPY, LZ4 or ZSTD');
}

function checkFields(fields: TrailerMessage, place: Place): void {
  const { loadOnOpenOffset, indexLevels, cellCount, rootIndexCount, comparator } = fields;
  if (loadOnOpenOffset < 0 || loadOnOpenOffset >= place.offset) {
    throw corrupt(place, `the trailer puts the index at ${loadOnOpenOffset}, outside the file`);
  }
  if (indexLevels < 1 || indexLevels > MAX_INDEX_LEVELS) {
    throw corrupt(place, `the trailer claims ${indexLevels} index levels`);
  }
  if (
    !Number.isSafeInteger(cellCount) ||
    cellCount < 0 ||
    (cellCount === 0) !== (rootIndexCount === 0)
  ) {
    throw corrupt(
      place,
      `the trailer claims ${cellCount} cells and ${rootIndexCount} index entries`,
    );
  }
  // Without cells there is no order to get wrong.
  if (cellCount > 0 && !ORDINARY_COMPARATORS.has(comparator)) {
    const reason = `its cells are ordered by ${printableName(comparator)}, which is not supported`;
    throw unsupported(place.name, reason, "with HBase's default comparator");
  }
}
