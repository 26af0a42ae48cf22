import { ByteWriter } from '../../bytes/byte-writer';
import { sum } from '../../lists';
import { MAGIC, type BlockRef, type Magic } from '../format/block';
import {
  encodeInnerEntries,
  entryBytes,
  writeRootEntries,
  type IndexEntry,
} from '../format/index-format';

/** With fewer entries to a block, long keys could keep a level from shrinking. */
const MIN_ENTRIES = 16;

interface WrittenIndex {
  rootOffset: number;
  rootIndexCount: number;
  indexLevels: number;
  uncompressedIndexBytes: number;
}

/** Builds the data index, writing each leaf as it fills (HFileBlockIndex.BlockIndexWriter). */
export class IndexWriter {
  private open: IndexEntry[] = [];
  private openBytes = 0;
  private readonly leaves: (IndexEntry & { entryCount: number })[] = [];
  private uncompressedIndexBytes = 0;

  constructor(
    private readonly blockBytes: number,
    private readonly writeBlock: (magic: Magic, payload: Buffer) => Promise<BlockRef>,
  ) {}

  async add(entry: IndexEntry): Promise<void> {
    this.open.push(entry);
    this.openBytes += entryBytes(entry);
    if (this.openBytes >= this.blockBytes) await this.writeLeaf();
  }

  /** Writes what is left, ending with the root. */
  async finish(): Promise<WrittenIndex> {
    const hasLeaves = this.leaves.length > 0;
    if (hasLeaves && this.open.length > 0) await this.writeLeaf();
    let top = hasLeaves ? this.leaves : this.open;
    let indexLevels = hasLeaves ? 2 : 1;
    for (let groups = this.group(top); groups.length > 1; groups = this.group(top)) {
      const parents: IndexEntry[] = [];
      for (const group of groups)
        parents.push(await this.writeInner(MAGIC.intermediateIndex, group));
      top = parents;
      indexLevels++;
    }
    const root = writeRootEntries(new ByteWriter(), top);
    if (hasLeaves) this.writeMiddle(root);
    const { offset } = await this.write(MAGIC.rootIndex, root.view());
    const { uncompressedIndexBytes } = this;
    return { rootOffset: offset, rootIndexCount: top.length, indexLevels, uncompressedIndexBytes };
  }

  private async writeLeaf(): Promise<void> {
    const leaf = await this.writeInner(MAGIC.leafIndex, this.open);
    this.leaves.push({ ...leaf, entryCount: this.open.length });
    this.open = [];
    this.openBytes = 0;
  }

  private async writeInner(magic: Magic, entries: IndexEntry[]): Promise<IndexEntry> {
    const ref = await this.write(magic, encodeInnerEntries(entries));
    return { ...ref, key: Buffer.from(entries[0]!.key) };
  }

  private write(magic: Magic, payload: Buffer): Promise<BlockRef> {
    this.uncompressedIndexBytes += payload.length;
    return this.writeBlock(magic, payload);
  }

  private group(entries: IndexEntry[]): IndexEntry[][] {
    const groups: IndexEntry[][] = [[]];
    let sizeBytes = 0;
    for (const entry of entries) {
      if (sizeBytes >= this.blockBytes && groups.at(-1)!.length >= MIN_ENTRIES) {
        groups.push([]);
        sizeBytes = 0;
      }
      groups.at(-1)!.push(entry);
      sizeBytes += entryBytes(entry);
    }
    return groups;
  }

  /** Which entry of which leaf names the middle data block. A region splits at that key. */
  private writeMiddle(root: ByteWriter): void {
    const blockCount = sum(this.leaves, (leaf) => leaf.entryCount);
    let position = Math.floor((blockCount - 1) / 2);
    let leaf = 0;
    while (position >= this.leaves[leaf]!.entryCount) position -= this.leaves[leaf++]!.entryCount;
    const { offset, sizeBytes } = this.leaves[leaf]!;
    root.int64(offset).int32(sizeBytes).int32(position);
  }
}
