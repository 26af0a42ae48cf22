import { EMPTY } from '../../bytes/bytes';
import { shareEventLoop } from '../../pacing';
import { corrupt } from '../file-errors';
import { Block, blockSize, HEADER_BYTES, type BlockRef, type Magic } from '../format/block';
import type { FileBytes } from './file-bytes';

/**
 * Takes blocks out of one run of bytes, front to back. Each block gets a buffer of its own, the
 * only copy on the way from source to sink, and may be patched in place.
 */
export class BlockStream {
  private readonly name: string;
  private readonly chunks: AsyncGenerator<Buffer, void>;
  /** The bytes at `position`. */
  private chunk = EMPTY;

  constructor(
    bytes: FileBytes,
    private position: number,
    private readonly end: number,
    readBytes?: number,
  ) {
    this.name = bytes.source.name;
    this.chunks = bytes.chunks(position, end, readBytes);
  }

  get done(): boolean {
    return this.position >= this.end;
  }

  /** Whether the block is still to come. */
  reaches({ offset, sizeBytes }: BlockRef): boolean {
    return offset >= this.position && offset + sizeBytes <= this.end;
  }

  /** Skips ahead to a block that an index names. */
  async read(ref: BlockRef, magic: Magic): Promise<Block> {
    const place = { name: this.name, offset: ref.offset };
    if (!this.reaches(ref)) throw corrupt(place, 'the index lists this block out of order');
    await shareEventLoop();
    await this.advance(ref.offset - this.position);
    const bytes = Buffer.allocUnsafe(ref.sizeBytes);
    await this.advance(ref.sizeBytes, bytes);
    return Block.parse(bytes, place, magic);
  }

  /** The block that comes next, whatever it is. */
  async readNext(): Promise<Block> {
    const place = { name: this.name, offset: this.position };
    const roomBytes = this.end - this.position;
    await shareEventLoop();
    const header = Buffer.alloc(Math.min(HEADER_BYTES, roomBytes));
    await this.advance(header.length, header);
    const bytes = Buffer.allocUnsafe(blockSize(header, roomBytes, place));
    await this.advance(bytes.length - HEADER_BYTES, bytes.subarray(header.copy(bytes)));
    return Block.parse(bytes, place);
  }

  async close(): Promise<void> {
    await this.chunks.return();
  }

  private async advance(length: number, into?: Buffer): Promise<void> {
    for (let moved = 0; moved < length;) {
      if (this.chunk.length === 0) this.chunk = (await this.chunks.next()).value!;
      const part = this.chunk.subarray(0, length - moved);
      into?.set(part, moved);
      this.chunk = this.chunk.subarray(part.length);
      moved += part.length;
    }
    this.position += length;
  }
}
