import type { InputBytes } from '../types';
import { isPacked, unpack, type Packing } from './unpack';

/** How far past its expected end a read goes at first. Most records are far shorter. */
export const MARGIN_BYTES = 64 * 1024;

/** A file's bytes, unpacked. */
export class TextSource {
  constructor(
    readonly file: InputBytes,
    readonly packing: Packing,
  ) {}

  /**
   * The bytes from `start` on, for as long as the caller takes them.
   * @param likelyEnd how far the caller will probably read, so that little more is asked for
   */
  async *from(start: number, likelyEnd: number): AsyncGenerator<Buffer, void> {
    const { file, packing } = this;
    if (!isPacked(packing)) return yield* this.stored(start, likelyEnd);
    let toSkip = start;
    for await (const chunk of unpack(file.name, packing, this.stored(0, likelyEnd))) {
      if (chunk.length > toSkip) yield chunk.subarray(toSkip);
      toSkip = Math.max(0, toSkip - chunk.length);
    }
  }

  /** Fewer bytes only at the end of the file. */
  async read(start: number, length: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let sizeBytes = 0;
    for await (const chunk of this.from(start, start + length - MARGIN_BYTES)) {
      chunks.push(chunk);
      if ((sizeBytes += chunk.length) >= length) break;
    }
    return Buffer.concat(chunks, Math.min(length, sizeBytes));
  }

  /** The last bytes. Those of a packed file cost a reading of all of it. */
  async tail(length: number): Promise<Buffer> {
    const start = isPacked(this.packing) ? 0 : Math.max(0, this.file.sizeBytes - length);
    let last = Buffer.alloc(0);
    for await (const chunk of this.from(start, Infinity)) {
      last = Buffer.concat([last, chunk.subarray(-length)]).subarray(-length);
    }
    return last;
  }

  private async *stored(start: number, likelyEnd: number): AsyncGenerator<Buffer, void> {
    const { file } = this;
    for (let at = start, margin = MARGIN_BYTES; at < file.sizeBytes; margin *= 4) {
      const end = Math.min(file.sizeBytes, Math.max(at, likelyEnd) + margin);
      yield* file.stream(at, end - at);
      at = end;
    }
  }
}
