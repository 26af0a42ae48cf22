import { int32At, uint16At } from '../../bytes/bytes';
import type { BulkLoadError } from '../../errors';
import { corrupt, type Place } from '../file-errors';

/** Reads untrusted bytes in order. Running past their end is corruption. */
export class ByteReader {
  position = 0;

  constructor(
    readonly bytes: Buffer,
    readonly place: Place,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  corrupt(reason: string): BulkLoadError {
    return corrupt(this.place, reason);
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    const start = this.position;
    if (length < 0 || length > this.bytes.length - start) {
      throw this.corrupt(`a field claims ${length} bytes where ${this.remaining} remain`);
    }
    this.position = start + length;
    return start;
  }

  slice(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.position);
  }

  uint8(): number {
    return this.bytes[this.skip(1)]!;
  }

  uint16(): number {
    return uint16At(this.bytes, this.skip(2));
  }

  int32(): number {
    return int32At(this.bytes, this.skip(4));
  }

  int64(): bigint {
    return this.bytes.readBigInt64BE(this.skip(8));
  }

  /** A length in groups of seven bits, lowest first (ByteBufferUtils.readCompressedInt). */
  varint(): number {
    let value = 0;
    for (let shift = 0; shift <= 28; shift += 7) {
      const byte = this.uint8();
      if (shift === 28 && byte > 7) break;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw this.corrupt('a length does not fit 31 bits');
  }

  /** Hadoop's WritableUtils form: a small value, or a byte giving the sign and the size. */
  vlong(): bigint {
    const first = (this.uint8() << 24) >> 24;
    if (first === 0) return 0n;
    if (first >= -112) return BigInt(first);
    const negative = first < -120;
    let value = 0n;
    for (let left = (negative ? -120 : -112) - first; left > 0; left--) {
      value = (value << 8n) | BigInt(this.uint8());
    }
    return BigInt.asIntN(64, negative ? ~value : value);
  }

  /** Bytes.readByteArray. */
  sizedBytes(): Buffer {
    return this.slice(Number(this.vlong()));
  }
}
