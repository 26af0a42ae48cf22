// ORC's run-length encodings of bytes, booleans and integers.
import { bigintOf } from '../binary/bigint';
import { damaged } from '../binary/damage';
import type { Input } from '../binary/input';

/** A number wherever that is exact and comes cheaply. */
export type Integer = number | bigint;

/** 512 values of 64 bits, with their header and patches. */
const MAX_RUN_BYTES = 4608;
const MIN_REPEAT = 3;
/** The widths in bits that a header's five bits stand for. */
const WIDTHS = [...Array.from({ length: 24 }, (_, i) => i + 1), 26, 28, 30, 32, 40, 48, 56, 64];
/** Up to this width, stored values are numbers. */
const NUMBER_BITS = 48;
/** A run's 512 steps of this width, from a value that is a number, still end at a safe integer. */
const STEP_BITS = 40;

/** Decodes runs as they are needed, and keeps what is left of the last. */
export class Runs<T> {
  private kept: T[] = [];

  constructor(
    private readonly input: Input,
    private readonly decodeRun: (input: Input, to: T[]) => void,
  ) {}

  async take(count: number): Promise<T[]> {
    const { input, kept: values } = this;
    while (values.length < count) {
      const hasMore = await input.fill(MAX_RUN_BYTES);
      this.decodeUpTo(count, hasMore ? MAX_RUN_BYTES : -1);
    }
    this.kept = values.splice(count);
    return values;
  }

  private decodeUpTo(count: number, leastBytes: number): void {
    const { input, kept, decodeRun } = this;
    while (kept.length < count && input.available >= leastBytes) decodeRun(input, kept);
  }
}

export function toBigint(value: Integer): bigint {
  return typeof value === 'bigint' ? value : bigintOf(value);
}

export function byteRun(input: Input, to: number[]): void {
  const head = input.byte();
  if (head < 128) repeat(input.byte(), head + MIN_REPEAT, to);
  else for (let i = head; i < 256; i++) to.push(input.byte());
}

/** Gives 1 or 0 for each. */
export function booleanRun(input: Input, to: number[]): void {
  const bytes: number[] = [];
  byteRun(input, bytes);
  for (const byte of bytes) for (let bit = 7; bit >= 0; bit--) to.push((byte >> bit) & 1);
}

export function integerRun(
  version: 1 | 2,
  isSigned: boolean,
): (input: Input, to: Integer[]) => void {
  const decode = isSigned ? unzigzag : (value: Integer): Integer => value;
  if (version === 1) {
    return (input, to) => {
      const head = input.byte();
      if (head >= 128) for (let i = head; i < 256; i++) to.push(decode(longVarint(input)));
      else {
        const step = (input.byte() << 24) >> 24;
        progress(decode(longVarint(input)), step, head + MIN_REPEAT, to);
      }
    };
  }
  return (input, to) => {
    const head = input.byte();
    const kind = head >> 6;
    if (kind === 0) {
      return repeat(decode(bigEndian(input, 8 + (head & 0x38))), (head & 7) + MIN_REPEAT, to);
    }
    const code = (head >> 1) & 31;
    const count = 1 + (((head & 1) << 8) | input.byte());
    const width = WIDTHS[code]!;
    if (kind === 2) return patchedRun(input, count, width, to);
    if (kind === 3) return deltaRun(input, decode(longVarint(input)), count, code && width, to);
    unpack(input, count, width, to);
    if (isSigned) for (let i = to.length - count; i < to.length; i++) to[i] = unzigzag(to[i]!);
  };
}

/** After the first step, the others have its sign. With the width 0, they all are the same. */
function deltaRun(input: Input, first: Integer, count: number, width: number, to: Integer[]): void {
  const step = unzigzag(longVarint(input));
  progress(first, step, width === 0 ? count : Math.min(2, count), to);
  if (width === 0) return;
  const from = to.length;
  unpack(input, count - 2, width, to);
  const last = to[from - 1]!;
  if (typeof last === 'number' && width <= STEP_BITS) {
    const sign = step < 0 ? -1 : 1;
    for (let i = from, value = last; i < to.length; i++) to[i] = value += sign * (to[i] as number);
    return;
  }
  for (let i = from, value = toBigint(last); i < to.length; i++) {
    const size = toBigint(to[i]!);
    to[i] = value = BigInt.asIntN(64, step < 0 ? value - size : value + size);
  }
}

/** Most values are a little above a base. A list of patches has the high bits of the others. */
function patchedRun(input: Input, count: number, width: number, to: Integer[]): void {
  const [third, fourth] = [input.byte(), input.byte()];
  const [baseBits, patchBits] = [8 + 8 * (third >> 5), WIDTHS[third & 31]!];
  const entryBits =
    WIDTHS.find((bits) => bits > patchBits + (fourth >> 5)) ?? damaged('a patch is too wide');
  const stored = toBigint(bigEndian(input, baseBits));
  const magnitude = BigInt.asUintN(baseBits - 1, stored);
  const base = magnitude === stored ? magnitude : -magnitude;
  const [from, entries] = [to.length, [] as Integer[]];
  unpack(input, count, width, to);
  unpack(input, fourth & 31, entryBits, entries);
  let at = from;
  for (const entry of entries.map(toBigint)) {
    at += Number(entry >> BigInt(patchBits));
    if (at >= to.length) damaged('a patch is outside its run');
    const value = toBigint(to[at]!) | (BigInt.asUintN(patchBits, entry) << BigInt(width));
    to[at] = width + patchBits <= NUMBER_BITS ? Number(value) : value;
  }
  const smallBase = baseBits <= NUMBER_BITS ? Number(base) : undefined;
  for (let i = from; i < to.length; i++) {
    const value = to[i]!;
    const isSmall = smallBase !== undefined && typeof value === 'number';
    to[i] = isSmall ? smallBase + value : BigInt.asIntN(64, base + toBigint(value));
  }
}

/** Up to 128 bits, as a decimal has. */
export function varint(input: Input): Integer {
  let value = 0;
  for (let scale = 1; scale < 2 ** 49; scale *= 128) {
    const byte = input.byte();
    value += (byte & 0x7f) * scale;
    if (byte < 0x80) return value;
  }
  for (let large = bigintOf(value), shift = 49n; shift < 133n; shift += 7n) {
    const byte = input.byte();
    large |= bigintOf(byte & 0x7f) << shift;
    if (byte < 0x80) return large;
  }
  return damaged('a number is too long');
}

function longVarint(input: Input): Integer {
  const value = varint(input);
  return typeof value === 'bigint' && value >> 64n ? damaged('a number is too long') : value;
}

export function unzigzag(value: Integer): Integer {
  if (typeof value === 'bigint') return (value >> 1n) ^ -(value & 1n);
  if (value <= 0x7fffffff) return (value >> 1) ^ -(value & 1);
  return value & 1 ? -(value + 1) / 2 : value / 2;
}

/** @param width whole bytes */
function bigEndian(input: Input, width: number): Integer {
  if (width > NUMBER_BITS) {
    const high = bigintOf(bigEndian(input, width - 32) as number);
    return (high << 32n) | bigintOf(bigEndian(input, 32) as number);
  }
  let value = 0;
  for (let bits = 0; bits < width; bits += 8) value = 256 * value + input.byte();
  return value;
}

/** Big-endian, and padded to a whole byte at the end. */
function unpack(input: Input, count: number, width: number, to: Integer[]): void {
  if (width % 8 === 0) {
    for (let i = 0; i < count; i++) to.push(bigEndian(input, width));
    return;
  }
  // The other widths are at most 30.
  for (let i = 0, byte = 0, bits = 0; i < count; i++) {
    let value = 0;
    let missing = width;
    for (; missing > bits; byte = input.byte(), bits = 8) {
      value = (value << bits) | (byte & ((1 << bits) - 1));
      missing -= bits;
    }
    bits -= missing;
    to.push((value << missing) | ((byte >> bits) & ((1 << missing) - 1)));
  }
}

function repeat<T>(value: T, count: number, to: T[]): void {
  for (let i = 0; i < count; i++) to.push(value);
}

function progress(first: Integer, step: Integer, count: number, to: Integer[]): void {
  if (typeof first === 'number' && typeof step === 'number' && Math.abs(step) < 2 ** STEP_BITS) {
    for (let i = 0; i < count; i++) to.push(first + i * step);
    return;
  }
  const size = toBigint(step);
  for (let i = 0, value = toBigint(first); i < count; i++, value += size) {
    to.push(BigInt.asIntN(64, value));
  }
}
