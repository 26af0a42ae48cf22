import type { ByteString } from '../../values/byte-string';
import { bigintOf } from '../binary/bigint';
import { damaged } from '../binary/damage';

/** Reads Avro's binary encoding from bytes that are all at hand. */
export class Cursor {
  at = 0;
  private text: ByteString | undefined;

  constructor(readonly bytes: Buffer) {}

  /** For counts, lengths and indexes, which no sound file makes too large for a number. */
  count(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value & 1 ? -(value + 1) / 2 : value / 2;
    }
    return damaged('a length is too large');
  }

  long(): bigint {
    const { bytes, at } = this;
    let size = 1;
    while (size < 10 && bytes[at + size - 1]! >= 0x80) size++;
    if (size <= 7) return bigintOf(this.count());
    let value = 0n;
    for (let i = 0; i < size; i++) value |= bigintOf(this.byte() & 0x7f) << bigintOf(7 * i);
    if (value >> 64n || bytes[this.at - 1]! >= 0x80) damaged('a number is too long');
    return (value >> 1n) ^ -(value & 1n);
  }

  byte(): number {
    return this.bytes[this.at++] ?? damaged('a block ends too early');
  }

  /** Passes over a value, and returns where it starts. */
  skip(length: number): number {
    const { at } = this;
    if (length < 0 || length > this.bytes.length - at) damaged('a value does not fit its block');
    this.at += length;
    return at;
  }

  fixed(length: number): ByteString {
    return (this.text ??= this.bytes.toString('latin1')).slice(this.skip(length), this.at);
  }

  sized(): ByteString {
    return this.fixed(this.count());
  }

  /** Arrays and maps come in blocks. A negative count is followed by the block's size. */
  items<T>(next: () => T, admit: (count: number) => void): T[] {
    const items: T[] = [];
    for (let count; (count = this.count()) !== 0;) {
      if (count < 0) this.count();
      admit(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left--) items.push(next());
    }
    return items;
  }
}
