import { ByteWriter } from '../../bytes/byte-writer';
import { encodeBloomIndex, type BloomIndex } from '../bloom/bloom-index';
import { codecFor, type Codec, type CodecChoice } from '../codecs';
import { Block, HEADER_BYTES, MAGIC, type BlockRef, type Magic } from '../format/block';
import { encodeFileInfo, type FileInfo } from '../format/file-info';
import { writeRootEntries, type IndexEntry } from '../format/index-format';
import { encodeTrailer, TRAILER_BYTES } from '../format/trailer';
import type { ByteSink } from '../types';
import { IndexWriter } from './index-writer';

const DEFAULT_INDEX_BLOCK_BYTES = 128 * 1024;
const WRITE_BYTES = 256 * 1024;

export interface MetaBlock {
  name: Buffer;
  block: Block;
}

interface FileEnding {
  cellCount: number;
  fileInfo: FileInfo;
  /** In the order of their names. */
  metaBlocks?: AsyncIterable<MetaBlock>;
  generalBloom?: BloomIndex;
  deleteFamilyBloom?: BloomIndex;
}

/**
 * Lays blocks out as a file, adding indexes and trailer. It patches the blocks it is given. Calls
 * must not overlap, and closing the sink is left to the caller.
 */
export class FileBuilder {
  readonly codec: Codec;
  private readonly index: IndexWriter;
  private readonly lastOffsets = new Map<Magic, number>();
  private offset = 0;
  private uncompressedBytes = TRAILER_BYTES;
  private firstDataBlockOffset = -1;
  private lastDataBlockOffset = -1;
  private readonly unsent: Buffer[] = [];
  private sentBytes = 0;

  constructor(
    private readonly sink: ByteSink,
    private readonly codecChoice: CodecChoice,
    indexBlockBytes = DEFAULT_INDEX_BLOCK_BYTES,
  ) {
    this.codec = codecFor(codecChoice);
    this.index = new IndexWriter(indexBlockBytes, (magic, payload) =>
      this.addPayload(magic, payload),
    );
  }

  get sizeBytes(): number {
    return this.offset;
  }

  /** HBase takes the first block's `key` for the file's first key, so that one must be exact. */
  async addDataBlock(block: Block, key: Buffer): Promise<void> {
    const { offset, sizeBytes } = await this.addBlock(block);
    if (this.firstDataBlockOffset < 0) this.firstDataBlockOffset = offset;
    this.lastDataBlockOffset = offset;
    await this.index.add({ offset, sizeBytes, key });
  }

  async addBlock(block: Block): Promise<BlockRef> {
    const ref = { offset: this.offset, sizeBytes: block.bytes.length };
    block.linkTo(this.lastOffsets.get(block.magic) ?? -1);
    this.lastOffsets.set(block.magic, ref.offset);
    this.uncompressedBytes += HEADER_BYTES + block.uncompressedBytes;
    this.queue(block.bytes);
    if (this.offset - this.sentBytes >= WRITE_BYTES) await this.send();
    return ref;
  }

  /** Returns the size of the file. */
  async finish(ending: FileEnding): Promise<number> {
    const metaIndex: IndexEntry[] = [];
    for await (const { name, block } of ending.metaBlocks ?? []) {
      metaIndex.push({ ...(await this.addBlock(block)), key: name });
    }
    const { rootOffset, ...index } = await this.index.finish();
    await this.addPayload(MAGIC.rootIndex, writeRootEntries(new ByteWriter(), metaIndex).view());
    const fileInfo = await this.addPayload(MAGIC.fileInfo, encodeFileInfo(ending.fileInfo));
    const { generalBloom, deleteFamilyBloom } = ending;
    if (generalBloom) await this.addPayload(MAGIC.generalBloom, encodeBloomIndex(generalBloom));
    if (deleteFamilyBloom)
      await this.addPayload(MAGIC.deleteFamilyBloom, encodeBloomIndex(deleteFamilyBloom));
    const fields = {
      ...index,
      fileInfoOffset: fileInfo.offset,
      loadOnOpenOffset: rootOffset,
      uncompressedBytes: this.uncompressedBytes,
      metaBlockCount: metaIndex.length,
      cellCount: ending.cellCount,
      firstDataBlockOffset: this.firstDataBlockOffset,
      lastDataBlockOffset: this.lastDataBlockOffset,
    };
    this.queue(encodeTrailer(fields, this.codecChoice.compression));
    await this.send();
    return this.offset;
  }

  private async addPayload(magic: Magic, payload: Buffer): Promise<BlockRef> {
    return this.addBlock(await Block.create(magic, payload, this.codec));
  }

  private queue(bytes: Buffer): void {
    this.unsent.push(bytes);
    this.offset += bytes.length;
  }

  private send(): Promise<void> {
    this.sentBytes = this.offset;
    return this.sink.write(this.unsent.splice(0));
  }
}
