import { promisify } from 'node:util';
import * as zlib from 'node:zlib';
import { decompressing, type Codec } from './codec';

const compress = promisify(zlib.gzip);
const decompress = promisify(zlib.gunzip);

/** Each output buffer costs a trip to the thread pool, so one should hold a whole block. */
function chunkSizeFor(sizeBytes: number): number {
  return Math.min(sizeBytes + 1024, 4 * 1024 * 1024);
}

export const gzip: Codec = {
  // Two bits can repeat 258 bytes.
  maxRatio: 1032,
  compress: async (raw) => [await compress(raw, { chunkSize: chunkSizeFor(raw.length) })],
  decompress(stored, limitBytes, place) {
    const options = { chunkSize: chunkSizeFor(limitBytes), maxOutputLength: limitBytes || 1 };
    return decompressing(place, () => decompress(stored, options));
  },
};
