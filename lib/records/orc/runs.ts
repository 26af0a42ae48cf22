// ORC's run-length encodings of bytes, booleans and integers.
import { damaged } from '../binary/damage';
import type { Input } from '../binary/input';

/** A number wherever that is exact and comes cheaply. */
export type Integer = number | bigint;

/** 512 values of 64 bits, with their header and patches. */
const MAX_RUN_BYTES = 4608;
const MIN_REPEAT = 3;
/** The widths in bits that a header's five bits stand for. */
const WIDTHS = [...Array.from({ length: 24 }, (_, i) => i + 1), 26, 28, 30, 32, 40, 48, 56, 64];

/** Decodes runs as they are needed, and keeps what is left of the last. */
export class Runs<T> {
  private kept: T[] = [];

  constructor(
    private readonly input: Input,
    private readonly decodeRun: (input: Input, to: T[]) => void,
  ) {}

  async take(count: number): Promise<T[]> {
    const { input, kept: values } = this;
    for (let hasMore = true; values.length < count; this.decodeRun(input, values)) {
      if (hasMore && input.available < MAX_RUN_BYTES) hasMore = await input.fill(MAX_RUN_BYTES);
    }
    this.kept = values.splice(count);
    return values;
  }
}

export function byteRun(input: Input, to: number[]): void {
  const head = input.byte();
  if (head < 128) repeat(input.byte(), head + MIN_REPEAT, to);
  else for (let i = head; i < 256; i++) to.push(input.byte());
}

export function booleanRun(input: Input, to: boolean[]): void {
  const bytes: number[] = [];
  byteRun(input, bytes);
  for (const byte of bytes) for (let bit = 0x80; bit > 0; bit >>= 1) to.push((byte & bit) !== 0);
}

export function integerRun(
  version: 1 | 2,
  isSigned: boolean,
): (input: Input, to: Integer[]) => void {
  const decode = isSigned ? unzigzag : (value: Integer): Integer => value;
  if (version === 1) {
    return (input, to) => {
      const head = input.byte();
      if (head >= 128) for (let i = head; i < 256; i++) to.push(decode(varint(input)));
      else {
        const step = (input.byte() << 24) >> 24;
        progress(decode(varint(input)), step, head + MIN_REPEAT, to);
      }
    };
  }
  return (input, to) => {
    const head = input.byte();
    const kind = head >> 6;
    if (kind === 0) {
      return repeat(decode(unpack(input, 1, 8 + (head & 0x38))[0]!), (head & 7) + MIN_REPEAT, to);
    }
    const [code, count] = [(head >> 1) & 31, 1 + (((head & 1) << 8) | input.byte())];
    const width = WIDTHS[code]!;
    if (kind === 1) for (const value of unpack(input, count, width)) to.push(decode(value));
    else if (kind === 2) patchedRun(input, count, width, to);
    else {
      const [first, step] = [decode(varint(input)), unzigzag(varint(input))];
      if (code === 0) return progress(first, step, count, to);
      progress(first, step, Math.min(2, count), to);
      let value = BigInt(first) + BigInt(step);
      for (const delta of unpack(input, count - 2, width)) {
        to.push(
          (value = BigInt.asIntN(64, step < 0 ? value - BigInt(delta) : value + BigInt(delta))),
        );
      }
    }
  };
}

/** Most values are a little above a base. A list of patches has the high bits of the others. */
function patchedRun(input: Input, count: number, width: number, to: Integer[]): void {
  const [third, fourth] = [input.byte(), input.byte()];
  const [baseBits, patchBits] = [8 + 8 * (third >> 5), WIDTHS[third & 31]!];
  const entryBits =
    WIDTHS.find((bits) => bits > patchBits + (fourth >> 5)) ?? damaged('a patch is too wide');
  const stored = BigInt(unpack(input, 1, baseBits)[0]!);
  const magnitude = BigInt.asUintN(baseBits - 1, stored);
  const base = magnitude === stored ? magnitude : -magnitude;
  const values = unpack(input, count, width).map(BigInt);
  let at = 0;
  for (const entry of unpack(input, fourth & 31, entryBits).map(BigInt)) {
    if ((at += Number(entry >> BigInt(patchBits))) >= count) damaged('a patch is outside its run');
    values[at]! |= BigInt.asUintN(patchBits, entry) << BigInt(width);
  }
  for (const value of values) to.push(BigInt.asIntN(64, base + value));
}

/** Up to 128 bits, as a decimal has. */
export function varint(input: Input): Integer {
  let value = 0;
  for (let scale = 1; scale < 2 ** 49; scale *= 128) {
    const byte = input.byte();
    value += (byte & 0x7f) * scale;
    if (byte < 0x80) return value;
  }
  for (let [large, shift] = [BigInt(value), 49n]; shift < 133n; shift += 7n) {
    const byte = input.byte();
    large |= BigInt(byte & 0x7f) << shift;
    if (byte < 0x80) return large;
  }
  return damaged('a number is too long');
}

export function unzigzag(value: Integer): Integer {
  if (typeof value === 'bigint') return (value >> 1n) ^ -(value & 1n);
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}

/** Big-endian, and padded to a whole byte at the end. */
function unpack(input: Input, count: number, width: number): Integer[] {
  const values: Integer[] = [];
  if (width > 48) {
    const high = width / 8 - 4;
    for (let i = 0; i < count; i++, input.at += high + 4) {
      const { bytes, at } = input;
      values.push(
        (BigInt(bytes.readUIntBE(at, high)) << 32n) | BigInt(bytes.readUInt32BE(at + high)),
      );
    }
    return values;
  }
  for (let [byte, bits] = [0, 0]; values.length < count;) {
    let value = 0;
    for (let missing = width; missing > 0;) {
      if (bits === 0) [byte, bits] = [input.byte(), 8];
      const taken = Math.min(missing, bits);
      bits -= taken;
      missing -= taken;
      value = value * (1 << taken) + ((byte >> bits) & ((1 << taken) - 1));
    }
    values.push(value);
  }
  return values;
}

function repeat<T>(value: T, count: number, to: T[]): void {
  for (let i = 0; i < count; i++) to.push(value);
}

function progress(first: Integer, step: Integer, count: number, to: Integer[]): void {
  const isSmall = typeof first === 'number' && typeof step === 'number' && Math.abs(step) < 2 ** 40;
  for (let i = 0; i < count; i++) {
    to.push(
      isSmall ? first + i * step : BigInt.asIntN(64, BigInt(first) + BigInt(i) * BigInt(step)),
    );
  }
}
