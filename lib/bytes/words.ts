// Loops over every cell go four bytes at a time, which is about four times as fast as one by one.
// That takes a DataView, so code that has only a Buffer, and a few bytes, uses bytes.ts instead.

/** A buffer, and a view of the same bytes. */
export interface Memory {
  readonly bytes: Buffer;
  readonly words: DataView;
}

/** Above this, the runtime's copy is worth the fixed cost of calling it. */
const LONG_COPY_BYTES = 256;

export function wordsOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The two ranges must not overlap. */
export function copyWords(
  from: DataView,
  start: number,
  length: number,
  to: DataView,
  at: number,
): void {
  if (length < 4) {
    for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  } else if (length <= LONG_COPY_BYTES) {
    const last = length - 4;
    for (let i = 0; i < last; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
    to.setInt32(at + last, from.getInt32(start + last, true), true);
  } else {
    copyLong(from, start, length, to, at);
  }
}

function copyLong(from: DataView, start: number, length: number, to: DataView, at: number): void {
  const bytesOf = (words: DataView, offset: number): Uint8Array =>
    new Uint8Array(words.buffer, words.byteOffset + offset, length);
  bytesOf(to, at).set(bytesOf(from, start));
}

/** How many leading bytes are equal, up to `limit`. */
export function countEqual(
  a: DataView,
  aStart: number,
  b: DataView,
  bStart: number,
  limit: number,
): number {
  let length = 0;
  for (; length + 4 <= limit; length += 4) {
    const difference = a.getInt32(aStart + length) ^ b.getInt32(bStart + length);
    if (difference !== 0) return length + (Math.clz32(difference) >> 3);
  }
  while (length < limit && a.getUint8(aStart + length) === b.getUint8(bStart + length)) length++;
  return length;
}
