// Reads parts of a file a few megabytes at a time. No request stays open between two calls.
import { EMPTY } from '../../bytes/bytes';
import type { InputBytes } from '../types';
import { damaged } from './damage';

/** What all the extents that are read side by side should hold together. */
const TOTAL_BYTES = 32 * 1024 * 1024;
const [MIN_READ_BYTES, MAX_READ_BYTES] = [256 * 1024, 4 * 1024 * 1024];
/** Passing over this much costs less than another request. */
const GAP_BYTES = 64 * 1024;

export interface Extent {
  offset: number;
  length: number;
}

export async function readAt(file: InputBytes, offset: number, length: number): Promise<Buffer> {
  checkExtent(file, { offset, length });
  if (length === 0) return EMPTY;
  // Chunks that are copied as they come are collected young, which keeps the peak of memory low.
  const bytes = Buffer.allocUnsafe(length);
  let at = 0;
  for await (const chunk of file.stream(offset, length)) at += chunk.copy(bytes, at);
  return at === length ? bytes : damaged('it ends too early');
}

/** A stream of bytes, of which a caller asks for enough and then decodes without waiting. */
export class Input {
  bytes = EMPTY;
  at = 0;
  /** How many bytes of the stream precede `bytes`. */
  private dropped = 0;

  /** @param more gives the next bytes, or `undefined` from the end on */
  constructor(private readonly more: () => Promise<Buffer | undefined>) {}

  get available(): number {
    return this.bytes.length - this.at;
  }

  get offset(): number {
    return this.dropped + this.at;
  }

  /** False if the stream ends before there are so many. */
  async fill(length: number): Promise<boolean> {
    let { available } = this;
    const parts = available > 0 ? [this.bytes.subarray(this.at)] : [];
    const kept = parts.length;
    for (let part; available < length && (part = await this.more()); available += part.length) {
      parts.push(part);
    }
    if (parts.length > kept) {
      [this.dropped, this.at] = [this.offset, 0];
      this.bytes = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    }
    return available >= length;
  }

  async take(length: number): Promise<Buffer> {
    if (!(length >= 0)) damaged('a length is negative');
    const parts: Buffer[] = [];
    let missing = length;
    while (missing > this.available) {
      if (this.available > 0) parts.push(this.bytes.subarray(this.at));
      missing -= this.available;
      this.at = this.bytes.length;
      if (!(await this.fill(1))) damaged('it ends too early');
    }
    const last = this.bytes.subarray(this.at, (this.at += missing));
    return parts.length === 0 ? last : Buffer.concat([...parts, last]);
  }

  /** One that is at hand. */
  byte(): number {
    return this.bytes[this.at++] ?? damaged('it ends too early');
  }
}

export function inputOver(bytes: Buffer): Input {
  const chunks = [bytes];
  return new Input(() => Promise.resolve(chunks.pop()));
}

/** @param firstBytes how much to ask for at first, if perhaps only a little is needed */
export function openExtent(
  file: InputBytes,
  extent: Extent,
  mostBytes = MAX_READ_BYTES,
  firstBytes = mostBytes,
): Input {
  checkExtent(file, extent);
  let [{ offset, length: left }, readBytes] = [extent, firstBytes];
  return new Input(async () => {
    if (left === 0) return undefined;
    const bytes = await readAt(file, offset, Math.min(left, readBytes));
    [offset, left, readBytes] = [
      offset + bytes.length,
      left - bytes.length,
      Math.min(mostBytes, 4 * readBytes),
    ];
    return bytes;
  });
}

/** For extents that are read side by side. Short neighbours share one request. */
export function openExtents(file: InputBytes, extents: Extent[]): Input[] {
  const share = shareOf(extents);
  // A value may span two parts, and a part that was long in use waits for a full collection.
  const [wholeBytes, partBytes] = [readSize(share), readSize(share / 4)];
  const inputs = new Map<Extent, Input>();
  let shared: (Extent & { bytes?: Promise<Buffer> }) | undefined;
  let end = 0;
  for (const extent of extents.toSorted((a, b) => a.offset - b.offset)) {
    const { offset, length } = checkExtent(file, extent);
    if (length > 0 && offset < end) damaged('two of its parts overlap');
    end = Math.max(end, offset + length);
    if (length > wholeBytes || length === 0) {
      inputs.set(extent, openExtent(file, extent, partBytes));
      continue;
    }
    const isNear =
      shared &&
      offset - shared.offset - shared.length <= GAP_BYTES &&
      end - shared.offset <= MAX_READ_BYTES;
    const own = (shared = isNear ? shared! : { offset, length });
    own.length = end - own.offset;
    let isRead = false;
    const more = async (): Promise<Buffer | undefined> => {
      if (isRead) return undefined;
      isRead = true;
      const bytes = await (own.bytes ??= readAt(file, own.offset, own.length));
      return bytes.subarray(offset - own.offset, offset - own.offset + length);
    };
    inputs.set(extent, new Input(more));
  }
  return extents.map((extent) => inputs.get(extent)!);
}

/** The most that one extent may hold. What the short ones do not need goes to the others. */
function shareOf(extents: Extent[]): number {
  const lengths = extents.map(({ length }) => length).sort((a, b) => a - b);
  let left = TOTAL_BYTES;
  for (const [i, length] of lengths.entries()) {
    const share = left / (lengths.length - i);
    if (length > share) return share;
    left -= length;
  }
  return TOTAL_BYTES;
}

function readSize(bytes: number): number {
  return Math.max(MIN_READ_BYTES, Math.min(MAX_READ_BYTES, Math.floor(bytes)));
}

function checkExtent({ sizeBytes }: InputBytes, extent: Extent): Extent {
  const { offset, length } = extent;
  const isWhole = Number.isInteger(offset) && Number.isInteger(length);
  return isWhole && offset >= 0 && length >= 0 && offset + length <= sizeBytes
    ? extent
    : damaged('a part of it lies outside the file');
}
