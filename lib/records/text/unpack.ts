// Undoes the compression and the encoding of a whole file of text.
import { pipeline, type Transform } from 'node:stream';
import { createGunzip, createInflate, type Zlib } from 'node:zlib';
import { BulkLoadError } from '../../errors';
import { CODECS, type Decompress } from '../binary/codecs';
import { blameFile, checkSize, damaged } from '../binary/damage';
import { Input } from '../binary/input';
import type { Framing } from '../types';
import { unpackZstd } from './zstd';

export type Packing = Pick<Framing, 'gzip' | 'codec' | 'encoding'>;
type Chunks = AsyncGenerator<Buffer, void>;

/** Hadoop's codecs have a buffer of 256 KiB, unless configured otherwise. */
export const MAX_CHUNK_BYTES = 16 * 1024 * 1024;
const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

/** The keys are stored in journals. */
const UNPACKERS: Record<string, (stored: Chunks) => Chunks> = {
  gzip: (stored) => throughZlib(stored, createGunzip(ZLIB_OPTIONS)),
  async *deflate(stored) {
    const inflate = createInflate(ZLIB_OPTIONS);
    let sizeBytes = 0;
    async function* counted(): Chunks {
      for await (const chunk of stored) {
        sizeBytes += chunk.length;
        yield chunk;
      }
    }
    yield* throughZlib(counted(), inflate);
    // Node passes over whatever follows a stream, such as a second file joined to the first.
    if (inflate.bytesWritten < sizeBytes || !(await stored.next()).done)
      damaged('it goes on after its end');
  },
  async *bzip2(stored) {
    yield* (await import('../binary/bzip2.js')).unpackBzip2(inputOf(stored));
  },
  zstd: unpackZstd,
  snappy: (stored) => unpackBlocks(inputOf(stored), CODECS.snappy),
  lz4: (stored) => unpackBlocks(inputOf(stored), CODECS.lz4),
};

/** Such a file can be read only from its start. */
export function isPacked(packing: Packing): boolean {
  return codecOf(packing) !== undefined || packing.encoding !== undefined;
}

export function codecOf({ gzip, codec }: Packing): string | undefined {
  return gzip ? 'gzip' : codec;
}

/** A file's bytes, decompressed, and in UTF-8 if they have another encoding. */
export async function* unpack(name: string, packing: Packing, stored: Chunks): Chunks {
  const [codec, { encoding }] = [codecOf(packing), packing];
  const chunks = codec === undefined ? stored : UNPACKERS[codec]!(stored);
  try {
    if (encoding === undefined) return void (yield* chunks);
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (cause) {
    if (!/^ERR_ENCODING_/.test((cause as NodeJS.ErrnoException).code ?? ''))
      throw codec ? blameFile(name, codec, cause) : cause;
    const reason = `it is not text in the encoding ${encoding}`;
    throw new BulkLoadError('BadRows', {
      subject: name,
      reason,
      remedy: 'Check --encoding.',
      cause,
    });
  } finally {
    await stored.return();
  }
}

function inputOf(chunks: Chunks): Input {
  return new Input(async () => (await chunks.next()).value ?? undefined);
}

async function* throughZlib(stored: Chunks, zlib: Transform & Zlib): Chunks {
  yield* pipeline(stored, zlib, () => undefined) as AsyncIterable<Buffer>;
}

/** Hadoop's BlockCompressorStream: groups of a raw length, then length-prefixed chunks. */
async function* unpackBlocks(input: Input, decompress: Decompress): Chunks {
  const readLength = async (): Promise<number> => (await input.take(4)).readUInt32BE();
  while (await input.fill(1)) {
    for (let left = await readLength(); left > 0;) {
      const stored = await input.take(checkSize('a block', await readLength(), MAX_CHUNK_BYTES));
      const chunk = await decompress(stored, Math.min(left, MAX_CHUNK_BYTES));
      left -= chunk.length || damaged('a block is empty');
      yield chunk;
    }
  }
}
