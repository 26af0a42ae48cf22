// Knows the formats that are not text. A row may begin with any letters, and TSV may hold any bytes,
// so each test goes past the magic bytes into the format's structure.
import { isUtf8 } from 'node:buffer';
import { constants, inflateSync } from 'node:zlib';
import { invalidInput, orElse } from '../../errors';
import type { Codec } from '../../hfile/codecs/codec';
import { lz4 } from '../../hfile/codecs/lz4';
import { snappy } from '../../hfile/codecs/snappy';
import type { TextSource } from './text-source';

/** A file's bytes, after any gzip has been undone. */
interface Contents {
  /** The first 64 KiB, or all. */
  head: Buffer;
  /** The same, with a character for each byte. */
  chars: string;
  source: TextSource;
}

interface BinaryFormat {
  name: string;
  remedy: string;
  matches(contents: Contents): boolean | Promise<boolean>;
}

const EXPORT = 'Export it as CSV or TSV, as with Hive or Spark.';
const SAVE = 'Save the sheet as CSV.';
const HADOOP_TEXT = 'Convert it to text with hdfs dfs -text.';
const unpackWith = (command: string): string =>
  `Unpack it with ${command}; only gzip is read as it is.`;

/** Hadoop's codecs have a buffer of 256 KiB, unless configured otherwise. */
const MAX_CHUNK_BYTES = 16 * 1024 * 1024;
const MAX_POSTSCRIPT_BYTES = 255;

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
  { name: 'an ORC file', remedy: EXPORT, matches: isOrc },
  { name: 'a Parquet file', remedy: EXPORT, matches: isParquet },
  { name: 'an Avro file', remedy: EXPORT, matches: begins(/^Obj\x01.*\x16avro\.schema/s) },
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
    remedy: 'Unpack it once.',
    matches: begins(/^\x1f\x8b\x08[\0-\x1f]/),
  },
  {
    name: 'compressed with bzip2',
    remedy: unpackWith('bzip2 -d'),
    // A block's magic and checksum come before a pointer below 900,000.
    matches: begins(/^BZh[1-9](1AY&SY.{4}[\0-\x06]|\x17rE8P\x90\0{4})/s),
  },
  {
    name: 'compressed with Zstandard',
    remedy: unpackWith('zstd -d'),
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
    name: 'compressed with LZ4',
    remedy: unpackWith('lz4 -d'),
    matches: begins(/^(\x04\x22\x4d\x18[\x40-\x7f][\x40\x50\x60\x70]|\x02\x21\x4c\x18...\0)/s),
  },
  {
    name: 'compressed with Snappy',
    remedy: unpackWith('snzip -d'),
    matches: begins(/^(\xff\x06\0\0sNaPpY|\x82SNAPPY\0)/),
  },
  { name: "compressed with Hadoop's deflate codec", remedy: HADOOP_TEXT, matches: isDeflate },
  { name: "compressed with Hadoop's Snappy codec", remedy: HADOOP_TEXT, matches: inBlocks(snappy) },
  { name: "compressed with Hadoop's LZ4 codec", remedy: HADOOP_TEXT, matches: inBlocks(lz4) },
];

/** Throws if the contents are in a format that, read as lines, would give cells of nonsense. */
export async function refuseBinary(source: TextSource, head: Buffer): Promise<void> {
  const contents = { head, chars: head.toString('latin1'), source };
  for (const format of FORMATS) {
    if (!(await format.matches(contents))) continue;
    const reason = `${source.packing.gzip ? 'inside its gzip ' : ''}it is ${format.name}, so it cannot be read as text`;
    throw invalidInput(source.file.name, reason, format.remedy);
  }
}

function begins(pattern: RegExp): (contents: Contents) => boolean {
  return ({ chars }) => pattern.test(chars);
}

/** Its last byte is the length of a protocol buffer, which begins with a length and a codec. */
async function isOrc(contents: Contents): Promise<boolean> {
  if (!begins(/^ORC.*[\0-\x08]/s)(contents)) return false;
  const tail = await contents.source.tail(MAX_POSTSCRIPT_BYTES + 1);
  const postscript = tail.subarray(-1 - tail.at(-1)!).toString('latin1');
  return /^\x08[\x80-\xff]*[\0-\x7f]\x10[\0-\x08]/.test(postscript);
}

/** It begins with a page's header, or else ends with its footer's length and the magic again. */
async function isParquet(contents: Contents): Promise<boolean> {
  if (begins(/^PAR1\x15[\0\x04\x06]\x15/)(contents)) return true;
  if (!begins(/^PAR[1E].*[\0-\x08\x15]/s)(contents)) return false;
  return /^...\0PAR[1E]$/s.test((await contents.source.tail(8)).toString('latin1'));
}
/* eslint-enable no-control-regex */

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
function inBlocks(codec: Codec): (contents: Contents) => Promise<boolean> {
  return async ({ head, source }) => {
    if (head.length <= 8) return false;
    const [rawBytes, chunkBytes] = [head.readInt32BE(0), head.readUInt32BE(4)];
    if (rawBytes <= 0 || chunkBytes === 0 || chunkBytes > MAX_CHUNK_BYTES) return false;
    const chunk = await source.read(8, chunkBytes);
    if (chunk.length < chunkBytes) return false;
    const raw = await codec
      .decompress(chunk, Math.min(rawBytes, MAX_CHUNK_BYTES), { name: '', offset: 0 })
      .catch(orElse(Buffer.alloc(0), 'CorruptHFile'));
    // Only a write that overflows the codec's buffer is divided into several chunks.
    return raw.length >= Math.min(rawBytes, head.length);
  };
}
