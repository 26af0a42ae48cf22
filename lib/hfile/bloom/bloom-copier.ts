import { countLeading } from '../../bytes/bytes';
import { MAGIC } from '../format/block';
import type { IndexEntry } from '../format/index-format';
import { compareKeys, compareRow, firstOnRow, rowOf } from '../format/keys';
import type { PieceSource } from '../rewrite/piece-source';
import type { BloomSettings } from '../types';
import type { FileBuilder } from '../write/file-builder';
import type { BloomIndex } from './bloom-index';
import { bloomKeyOf } from './bloom-settings';

/**
 * Gives a piece the chunks of its parent's filter that serve its rows. They still answer for
 * rows outside the piece, which HBase rules out by key range before it asks the filter.
 */
export class BloomCopier {
  private readonly copied: IndexEntry[] = [];
  private next: number;
  private sizeBytes = 0;

  constructor(
    private readonly parent: BloomIndex,
    private readonly settings: BloomSettings,
    private readonly source: PieceSource,
    private readonly builder: FileBuilder,
    firstKey: Buffer,
  ) {
    const start = bloomKeyOf(settings, firstOnRow(rowOf(firstKey)));
    const compare =
      settings.type === 'ROWCOL' ? compareKeys : (a: Buffer, b: Buffer) => a.compare(b);
    this.next = Math.max(0, countLeading(parent.chunks, ({ key }) => compare(key, start) <= 0) - 1);
  }

  /** The next chunk to copy, if it lies before this offset in the parent. */
  chunkBefore(offset: number): IndexEntry | undefined {
    const chunk = this.parent.chunks[this.next];
    return chunk && chunk.offset < offset ? chunk : undefined;
  }

  async copyNext(): Promise<void> {
    const chunk = this.parent.chunks[this.next++]!;
    const block = await this.source.sharedBlock(chunk, MAGIC.bloomChunk);
    this.sizeBytes += block.uncompressedBytes;
    this.copied.push({ ...(await this.builder.addBlock(block)), key: chunk.key });
  }

  /** `share` is the piece's part of the parent's cells. Undefined if no chunk serves its rows. */
  async finish(lastKey: Buffer, share: number): Promise<BloomIndex | undefined> {
    const { parent, settings, copied } = this;
    const last = settings.type === 'ROWCOL' ? rowOf(lastKey) : bloomKeyOf(settings, lastKey);
    const end = countLeading(parent.chunks, ({ key }) =>
      settings.type === 'ROWCOL' ? compareRow(key, 0, last) <= 0 : key.compare(last) <= 0,
    );
    while (this.next < end) await this.copyNext();
    if (copied.length === 0) return undefined;
    const sizeShare = Math.min(1, this.sizeBytes / Math.max(1, parent.sizeBytes));
    return {
      ...parent,
      sizeBytes: this.sizeBytes,
      keyCount: Math.max(1, Math.round(parent.keyCount * share)),
      maxKeys: Math.ceil(parent.maxKeys * sizeShare),
      chunks: copied,
    };
  }
}
