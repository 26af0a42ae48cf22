import { corrupt } from '../file-errors';
import type { ByteSource } from '../types';

/** Holds the trailer and, for files up to some tens of megabytes, all that opening needs. */
const TAIL_BYTES = 32 * 1024;
const READ_BYTES = 4 * 1024 * 1024;

/** A source with its tail in memory. Every call on a source may be a remote request. */
export class FileBytes {
  private readonly tailOffset: number;

  private constructor(
    readonly source: ByteSource,
    readonly tail: Buffer,
  ) {
    this.tailOffset = source.sizeBytes - tail.length;
  }

  static async open(source: ByteSource): Promise<FileBytes> {
    const length = Math.min(TAIL_BYTES, source.sizeBytes);
    return new FileBytes(source, await readExactly(source, source.sizeBytes - length, length));
  }

  /** The result is shared and must not be modified. */
  async read(offset: number, length: number): Promise<Buffer> {
    const end = offset + length;
    if (offset >= this.tailOffset) return this.fromTail(offset, end);
    const head = await readExactly(this.source, offset, Math.min(end, this.tailOffset) - offset);
    return end > this.tailOffset ? Buffer.concat([head, this.fromTail(offset, end)]) : head;
  }

  /** Through one stream, unless `readBytes` asks for ranged reads of that size instead. */
  async *chunks(offset: number, end: number, readBytes?: number): AsyncGenerator<Buffer, void> {
    const { source } = this;
    const remoteEnd = Math.min(end, this.tailOffset);
    if (offset < remoteEnd && source.stream && readBytes === undefined) {
      yield* streamExactly(source.stream(offset, remoteEnd - offset), source, offset, remoteEnd);
    } else {
      const step = readBytes ?? READ_BYTES;
      for (let at = offset; at < remoteEnd; at += step) {
        yield await readExactly(source, at, Math.min(step, remoteEnd - at));
      }
    }
    if (end > this.tailOffset) yield this.fromTail(offset, end);
  }

  private fromTail(offset: number, end: number): Buffer {
    return this.tail.subarray(Math.max(0, offset - this.tailOffset), end - this.tailOffset);
  }
}

async function readExactly(source: ByteSource, offset: number, length: number): Promise<Buffer> {
  const bytes = length === 0 ? Buffer.alloc(0) : await source.read(offset, length);
  checkEnd(source, offset + bytes.length, offset + length);
  return bytes;
}

/** Holds the last chunk back until the stream ends, so that its connection can be used again. */
async function* streamExactly(
  stream: AsyncIterable<Buffer>,
  source: ByteSource,
  offset: number,
  end: number,
): AsyncGenerator<Buffer, void> {
  let at = offset;
  let last: Buffer | undefined;
  for await (const chunk of stream) {
    at += chunk.length;
    if (at > end) break;
    if (at < end) yield chunk;
    else last ??= chunk;
  }
  checkEnd(source, at, end);
  yield last!;
}

function checkEnd({ name, sizeBytes }: ByteSource, actual: number, expected: number): void {
  if (actual === expected) return;
  const reason = `a read up to ${expected} ended here, though the file should have ${sizeBytes} bytes`;
  throw corrupt({ name, offset: actual }, reason);
}
