// Knows the formats that are not text, and the codecs that text is read through. A row may begin with
// any letters, and TSV may hold any bytes, so each test goes past the magic bytes into the structure.
import { isUtf8 } from 'node:buffer';
import { constants, inflateSync } from 'node:zlib';
import { BulkLoadError, hasCode } from '../../errors';
import { CODECS } from '../binary/codecs';
import { Damage } from '../binary/damage';
import { looksLikeAvro, looksLikeOrc, looksLikeParquet, MAX_TAIL_BYTES } from '../signatures';
import { FileFault } from '../types';
import type { TextSource } from './text-source';
import { codecOf, MAX_CHUNK_BYTES } from './unpack';

/** A file's bytes, after any compression has been undone. */
interface Contents {
  /** The first 64 KiB, or all. */
  head: Buffer;
  /** The same, with a character for each byte. */
  chars: string;
  source: TextSource;
}

interface BinaryFormat {
  name: string;
  /** Absent for a codec that we undo. */
  remedy?: string;
  codec?: string;
  matches(contents: Contents): boolean | Promise<boolean>;
}

const EXPORT = 'Write it as Parquet, ORC or text, as with Hive or Spark.';
const OWN_READER = 'Leave out --format, and do not compress the file as a whole.';
const SAVE = 'Save the sheet as CSV.';
const unpackWith = (command: string): string => `Unpack it with ${command}.`;

/* eslint-disable no-control-regex */
/** The first match decides. */
const FORMATS: BinaryFormat[] = [
  {
    name: 'an RCFile',
    remedy: EXPORT,
    matches: begins(/^(RCF\x01[\0\x01]|SEQ\x06).{0,400}\0.{0,400}hive\.io\.rcfile\.column/s),
  },
  {
    name: 'a SequenceFile',
    remedy: "If HBase's Export wrote it, use HBase's Import. Else convert it with hdfs dfs -text.",
    // A version, the classes of keys and values, and two flags.
    matches: begins(/^SEQ[\x04-\x06](.{1,3}[\w$]+\.[\w$.]+){2}[\0\x01]{2}/s),
  },
  { name: 'an ORC file', remedy: OWN_READER, matches: withTail(looksLikeOrc) },
  { name: 'a Parquet file', remedy: OWN_READER, matches: withTail(looksLikeParquet) },
  { name: 'an Avro file', remedy: OWN_READER, matches: ({ chars }) => looksLikeAvro(chars) },
  {
    name: 'an HFile',
    remedy: 'Load its directory with hbase-bulkload load.',
    // The first block has two sizes, and no block before it.
    matches: begins(/^(DATABLK[*E]|IDXROOT2).{8}\xff{8}/s),
  },
  {
    name: 'an Excel workbook',
    remedy: SAVE,
    matches: begins(/^PK\x03\x04.\0.*xl\/(workbook|worksheets\/|_rels\/)/s),
  },
  {
    name: 'a zip archive',
    remedy: unpackWith('unzip'),
    matches: begins(/^PK\x03\x04.[\0\x03]...\0/s),
  },
  {
    name: 'an old Excel workbook, or another Office document',
    remedy: SAVE,
    matches: begins(/^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/),
  },
  {
    name: 'a tar archive',
    remedy: unpackWith('tar'),
    matches: begins(/^.{257}ustar(\x0000| {2}\0)/s),
  },
  { name: 'a 7-Zip archive', remedy: unpackWith('7z'), matches: begins(/^7z\xbc\xaf\x27\x1c\0/) },
  {
    name: 'compressed with gzip',
    codec: 'gzip',
    matches: begins(/^\x1f\x8b\x08[\0-\x1f]/),
  },
  {
    name: 'compressed with bzip2',
    codec: 'bzip2',
    // A block's magic and checksum come before a pointer below 900,000.
    matches: begins(/^BZh[1-9](1AY&SY.{4}[\0-\x06]|\x17rE8P\x90\0{4})/s),
  },
  {
    name: 'compressed with Zstandard',
    codec: 'zstd',
    // pzstd puts a skippable frame first.
    matches: begins(/^(P\*M\x18\x04\0{3}.{4})?\x28\xb5\x2f\xfd/s),
  },
  { name: 'compressed with xz', remedy: unpackWith('xz -d'), matches: begins(/^\xfd7zXZ\0\0/) },
  {
    name: 'compressed with LZO',
    remedy: unpackWith('lzop -d'),
    matches: begins(/^\x89LZO\0\r\n\x1a\n/),
  },
  {
    name: "compressed with LZ4 in other frames than Hadoop's",
    remedy: unpackWith('lz4 -d'),
    matches: begins(/^(\x04\x22\x4d\x18[\x40-\x7f][\x40\x50\x60\x70]|\x02\x21\x4c\x18...\0)/s),
  },
  {
    name: "compressed with Snappy in other frames than Hadoop's",
    remedy: unpackWith('snzip -d'),
    matches: begins(/^(\xff\x06\0\0sNaPpY|\x82SNAPPY\0)/),
  },
  { name: "compressed with Hadoop's deflate codec", codec: 'deflate', matches: isDeflate },
  { name: "compressed with Hadoop's Snappy codec", codec: 'snappy', matches: inBlocks('snappy') },
  { name: "compressed with Hadoop's LZ4 codec", codec: 'lz4', matches: inBlocks('lz4') },
];
/* eslint-enable no-control-regex */

/**
 * The codec that the contents are compressed with, if any. It throws if they are in a format that,
 * read as lines, would give cells of nonsense.
 */
export async function codecIn(source: TextSource, head: Buffer): Promise<string | undefined> {
  const contents = { head, chars: head.toString('latin1'), source };
  const outer = codecOf(source.packing);
  for (const { name, codec, remedy = 'Unpack it once.', ...format } of FORMATS) {
    if (!(await format.matches(contents))) continue;
    if (codec && !outer) return codec;
    const reason = `${outer ? `inside its ${outer} ` : ''}it is ${name}, so it cannot be read as text`;
    const Fault = remedy === OWN_READER ? BulkLoadError : FileFault;
    throw new Fault('InvalidInput', { subject: source.file.name, reason, remedy });
  }
  return undefined;
}

function begins(pattern: RegExp): BinaryFormat['matches'] {
  return ({ chars }) => pattern.test(chars);
}

function withTail(test: typeof looksLikeOrc): BinaryFormat['matches'] {
  return ({ chars, source }) =>
    test(chars, async () => (await source.tail(MAX_TAIL_BYTES)).toString('latin1'));
}

/** zlib's header can be the letters `x^`, so the data must inflate too. */
async function isDeflate({ head, source }: Contents): Promise<boolean> {
  if (head[0] !== 0x78 || isUtf8(head)) return false;
  const goesOn = (await source.read(head.length, 1)).length > 0;
  try {
    inflateSync(head, { finishFlush: goesOn ? constants.Z_SYNC_FLUSH : constants.Z_FINISH });
    return true;
  } catch {
    return false;
  }
}

/** Hadoop's BlockCompressorStream has no magic: a raw length, a chunk's length, and the chunk. */
function inBlocks(codec: 'snappy' | 'lz4'): BinaryFormat['matches'] {
  return async ({ head, chars, source }) => {
    // A task without rows leaves only the length 0.
    if (head.length <= 8) return chars === '\0\0\0\0';
    const [rawBytes, chunkBytes] = [head.readInt32BE(0), head.readUInt32BE(4)];
    if (rawBytes <= 0 || chunkBytes === 0 || chunkBytes > MAX_CHUNK_BYTES) return false;
    const chunk = await source.read(8, chunkBytes);
    if (chunk.length < chunkBytes) return false;
    let raw: Buffer;
    try {
      raw = await CODECS[codec](chunk, Math.min(rawBytes, MAX_CHUNK_BYTES));
    } catch (error) {
      if (error instanceof Damage || hasCode(error, 'CorruptHFile')) return false;
      throw error;
    }
    // Only a write that overflows the codec's buffer is divided into several chunks.
    return raw.length >= Math.min(rawBytes, head.length);
  };
}
