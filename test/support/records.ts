import type { InputBytes } from '../../lib/records';

/** A file in memory, which gives its bytes in chunks of at most this size. */
export function inputOf(name: string, contents: string | Buffer, chunkBytes = 50_000): InputBytes {
  const bytes = Buffer.from(contents);
  return {
    name,
    sizeBytes: bytes.length,
    async *stream(offset, length) {
      const wanted = bytes.subarray(offset, offset + length);
      for (let at = 0; at < length; at += chunkBytes) yield wanted.subarray(at, at + chunkBytes);
    },
  };
}
