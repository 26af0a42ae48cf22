import { int32Bytes } from '../../bytes/bytes';
import { sum } from '../../lists';
import { shareEventLoop } from '../../pacing';
import type { Place } from '../file-errors';
import { ByteReader } from '../format/byte-reader';
import type { Codec } from './codec';

/** A chunk must fit the server's codec buffer, by default 256 KiB, compressed or not. */
const CHUNK_BYTES = 128 * 1024;

/** Hadoop's BlockCompressorStream: groups of a raw length, then length-prefixed chunks. */
export function blockFramed(inner: Codec): Codec {
  return {
    maxRatio: inner.maxRatio,
    compress: (payload) => compressChunks(inner, payload),
    decompress: (stored, limitBytes, place) => decompressChunks(inner, stored, limitBytes, place),
  };
}

async function compressChunks(inner: Codec, payload: Buffer): Promise<Buffer[]> {
  const parts = [int32Bytes(payload.length)];
  for (let start = 0; start < payload.length; start += CHUNK_BYTES) {
    const chunk = await inner.compress(payload.subarray(start, start + CHUNK_BYTES));
    parts.push(int32Bytes(sum(chunk, (part) => part.length)), ...chunk);
  }
  return parts;
}

/** Stops at the expected size, as HBase does: Hadoop may add an empty group after it. */
async function decompressChunks(
  inner: Codec,
  stored: Buffer,
  sizeBytes: number,
  place: Place,
): Promise<Buffer> {
  const input = new ByteReader(stored, place);
  const chunks: Buffer[] = [];
  let leftInGroup = 0;
  for (let left = sizeBytes; left > 0;) {
    if (leftInGroup === 0) leftInGroup = input.int32();
    if (leftInGroup <= 0 || leftInGroup > left) {
      throw input.corrupt(`compressed data claims ${leftInGroup} bytes where ${left} are due`);
    }
    const chunk = await inner.decompress(input.slice(input.int32()), leftInGroup, place);
    if (chunk.length === 0) throw input.corrupt('a compressed chunk is empty');
    chunks.push(chunk);
    leftInGroup -= chunk.length;
    left -= chunk.length;
    if (left > 0) await shareEventLoop();
  }
  return chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
}
