import { damaged } from '../binary/damage';

const MAX_BIT_WIDTH = 32;
/** So many bits fit in a word, wherever in its first byte they start. */
const WORD_BIT_WIDTH = 25;

/** Levels and indexes: runs of one value, and groups of eight values in so many bits each. */
export class Hybrid {
  private at = 0;
  private leftInRun = 0;
  private repeated = 0;
  /** Where the next packed value starts, or -1 in a run of one value. */
  private bit = -1;

  constructor(
    private readonly bytes: Buffer,
    private readonly bitWidth: number,
  ) {
    if (bitWidth > MAX_BIT_WIDTH) damaged('a run is too wide');
    if (bitWidth === 0) this.leftInRun = Infinity;
  }

  /** @param excess why a value above `most` is damage */
  take(count: number, most: number, excess: string): Uint32Array {
    const values = new Uint32Array(count);
    for (let at = 0; at < count;) {
      while (this.leftInRun === 0) this.nextRun();
      const end = Math.min(count, at + this.leftInRun);
      if (this.bit < 0) values.fill(this.repeated, at, end);
      const highest = this.bit < 0 ? this.repeated : this.unpack(values, at, end);
      if (highest > most) damaged(excess);
      this.leftInRun -= end - at;
      at = end;
    }
    return values;
  }

  private nextRun(): void {
    let header = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      byte = shift < 32 ? this.byte() : damaged('a run is too long');
      header |= (byte & 0x7f) << shift;
    }
    const length = header >>> 1;
    if (header & 1) {
      this.leftInRun = 8 * length;
      this.bit = 8 * this.at;
      this.at += length * this.bitWidth;
      return;
    }
    this.leftInRun = length;
    this.bit = -1;
    this.repeated = 0;
    for (let bits = 0; bits < this.bitWidth; bits += 8) this.repeated += this.byte() * 2 ** bits;
  }

  /** Returns the highest of them. */
  private unpack(values: Uint32Array, from: number, to: number): number {
    const { bytes, bitWidth } = this;
    let { bit } = this;
    if ((this.bit += (to - from) * bitWidth) > 8 * bytes.length) tooFewValues();
    const range = 2 ** bitWidth;
    const lastWord = bitWidth <= WORD_BIT_WIDTH ? bytes.length - 4 : -1;
    let highest = 0;
    for (let i = from; i < to; i++, bit += bitWidth) {
      const at = bit >>> 3;
      const shift = bit & 7;
      let value: number;
      if (at <= lastWord) {
        const low = bytes[at]! | (bytes[at + 1]! << 8);
        value = ((low | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> shift) & (range - 1);
      } else {
        value = Math.floor(bytes.readUIntLE(at, (shift + bitWidth + 7) >> 3) / 2 ** shift) % range;
      }
      if (value > highest) highest = value;
      values[i] = value;
    }
    return highest;
  }

  private byte(): number {
    return this.bytes[this.at++] ?? tooFewValues();
  }
}

export function tooFewValues(): never {
  return damaged('a page has too few values');
}
