// Decompresses the pages and blocks of Parquet, ORC and Avro.
import { brotliDecompressSync, gunzipSync, inflateRawSync } from 'node:zlib';
import type { Codec } from '../../hfile/codecs/codec';
import { lz4 } from '../../hfile/codecs/lz4';
import { snappy } from '../../hfile/codecs/snappy';
import { zstd } from '../../hfile/codecs/zstd';
import { messageOf } from '../../errors';
import { checkSize, damaged, Refusal } from './damage';
import { inputOver } from './input';

/** Never produces more than `limitBytes`, whatever the stored bytes claim. */
export type Decompress = (stored: Buffer, limitBytes: number) => Buffer | Promise<Buffer>;

const ofHFiles =
  (codec: Codec): Decompress =>
  (stored, limitBytes) =>
    codec.decompress(stored, Math.min(limitBytes, stored.length * codec.maxRatio), {
      name: '',
      offset: 0,
    });
const ofZlib =
  (inflate: typeof gunzipSync): Decompress =>
  (stored, limitBytes) =>
    inflate(stored, { maxOutputLength: limitBytes || 1, chunkSize: 256 * 1024 });

export const CODECS = {
  none: (stored) => stored,
  snappy: ofHFiles(snappy),
  lz4: ofHFiles(lz4),
  zstd: ofHFiles(zstd),
  gzip: ofZlib(gunzipSync),
  deflate: ofZlib(inflateRawSync),
  brotli: ofZlib(brotliDecompressSync),
  async bzip2(stored, limitBytes) {
    const { unpackBzip2 } = await import('./bzip2.js');
    return gather(unpackBzip2(inputOver(stored)), limitBytes);
  },
  async xz(stored, limitBytes) {
    const { XzReadableStream } = (await import('xz-decompress')).default;
    const chunks = new XzReadableStream(new Blob([stored]).stream()) as AsyncIterable<Uint8Array>;
    return gather(chunks, limitBytes).catch((error: unknown) =>
      damaged(`a block does not decompress: ${messageOf(error)}`),
    );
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
