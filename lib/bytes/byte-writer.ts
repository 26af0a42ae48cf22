import { copyBytes } from './bytes';
import { copyWords, wordsOf } from './words';

/** A growing buffer. The forms match those of ByteReader. */
export class ByteWriter {
  bytes: Buffer;
  words: DataView;
  length = 0;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafe(capacity);
    this.words = wordsOf(this.bytes);
  }

  /** Returns where the added bytes start. `bytes` may be a new buffer afterwards. */
  extend(length: number): number {
    const start = this.length;
    this.length += length;
    if (this.length > this.bytes.length) this.grow(start);
    return start;
  }

  raw(from: Buffer, start = 0, length = from.length): this {
    const at = this.extend(length);
    copyBytes(from, start, length, this.bytes, at);
    return this;
  }

  rawWords(from: DataView, start: number, length: number): this {
    const at = this.extend(length);
    copyWords(from, start, length, this.words, at);
    return this;
  }

  uint8(value: number): this {
    const at = this.extend(1);
    this.bytes[at] = value;
    return this;
  }

  uint16(value: number): this {
    const at = this.extend(2);
    this.bytes[at] = value >> 8;
    this.bytes[at + 1] = value;
    return this;
  }

  int32(value: number): this {
    const at = this.extend(4);
    this.words.setInt32(at, value);
    return this;
  }

  int64(value: number | bigint): this {
    const at = this.extend(8);
    this.bytes.writeBigInt64BE(BigInt(value), at);
    return this;
  }

  varint(value: number): this {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.uint8(rest | 0x80);
    return this.uint8(rest);
  }

  vlong(value: bigint): this {
    if (value >= -112n && value <= 127n) return this.uint8(Number(value));
    const magnitude = value < 0n ? ~value : value;
    const size = significantBytes(magnitude);
    this.uint8((value < 0n ? -120 : -112) - size);
    for (let i = size - 1; i >= 0; i--) this.uint8(Number((magnitude >> BigInt(8 * i)) & 0xffn));
    return this;
  }

  sizedBytes(bytes: Buffer): this {
    return this.vlong(BigInt(bytes.length)).raw(bytes);
  }

  /** What has been written, sharing its memory. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  copy(): Buffer {
    return Buffer.from(this.view());
  }

  clear(): this {
    this.length = 0;
    return this;
  }

  private grow(keptBytes: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.length, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, keptBytes);
    this.bytes = larger;
    this.words = wordsOf(larger);
  }
}

/** The bytes that a non-negative number needs; at least one. */
export function significantBytes(value: bigint): number {
  let size = 1;
  for (let rest = value >> 8n; rest > 0n; rest >>= 8n) size++;
  return size;
}
