// Decompresses the pages and blocks of Parquet, ORC and Avro.
import { brotliDecompressSync, gunzipSync, inflateRawSync } from 'node:zlib';
import { lazily, type Codec } from '../../hfile/codecs/codec';
import { lz4 } from '../../hfile/codecs/lz4';
import { snappy } from '../../hfile/codecs/snappy';
import { zstd } from '../../hfile/codecs/zstd';
import { ByteReader } from '../../hfile/format/byte-reader';
import { checkSize, damaged, parsing, Refusal } from './damage';
import { inputOver } from './input';

/** Never produces more than `limitBytes`, whatever the stored bytes claim. */
export type Decompress = (stored: Buffer, limitBytes: number) => Buffer | Promise<Buffer>;

/** `blameFile` names the file. */
export const NOWHERE = { name: '', offset: 0 };

const loadSnappy = lazily(() => import('snappy'));

const ofHFiles =
  (codec: Codec): Decompress =>
  (stored, limitBytes) =>
    codec.decompress(stored, Math.min(limitBytes, stored.length * codec.maxRatio), NOWHERE);
const ofZlib =
  (inflate: typeof gunzipSync): Decompress =>
  (stored, limitBytes) =>
    inflate(stored, { maxOutputLength: limitBytes || 1, chunkSize: 256 * 1024 });

export const CODECS = {
  none: (stored) => stored,
  // Most blocks are small, and waiting for another thread would take longer than the work.
  snappy: async (stored, limitBytes) => {
    const claimedBytes = new ByteReader(stored, NOWHERE).varint();
    if (claimedBytes > stored.length * snappy.maxRatio) damaged('a block claims too many bytes');
    if (claimedBytes > limitBytes) damaged('a block is larger than it may be');
    const { uncompressSync } = await loadSnappy();
    return parsing('a block', () => uncompressSync(stored, { asBuffer: true }) as Buffer);
  },
  lz4: ofHFiles(lz4),
  zstd: ofHFiles(zstd),
  gzip: ofZlib(gunzipSync),
  deflate: ofZlib(inflateRawSync),
  brotli: ofZlib(brotliDecompressSync),
  bzip2: async (stored, limitBytes) => {
    const { unpackBzip2 } = await import('./bzip2.js');
    return gather(unpackBzip2(inputOver(stored)), limitBytes);
  },
  xz: async (stored, limitBytes) => {
    const { unpackXz } = await import('./xz.js');
    return gather(unpackXz(stored), limitBytes);
  },
} satisfies Record<string, Decompress>;

export function unknownCodec(name: string): Refusal {
  return new Refusal(
    `it is compressed with ${name}, which is not supported`,
    'Write it again with Snappy, Zstandard or gzip.',
  );
}

async function gather(chunks: AsyncIterable<Uint8Array>, limitBytes: number): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of chunks) {
    checkSize('a block', (sizeBytes += chunk.length), limitBytes);
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}
