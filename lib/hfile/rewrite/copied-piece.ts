import { ByteWriter } from '../../bytes/byte-writer';
import { int64Bytes } from '../../bytes/bytes';
import { BloomCopier } from '../bloom/bloom-copier';
import { BY_ROW, setBloomEntries } from '../bloom/bloom-settings';
import { createEncoder, dataMagic } from '../encodings';
import { corrupt } from '../file-errors';
import { Block, HEADER_BYTES, MAGIC } from '../format/block';
import { INFO } from '../format/file-info';
import type { IndexEntry } from '../format/index-format';
import { parseKey, rowOf } from '../format/keys';
import type { Span } from '../read/index-reader';
import type { OpenFile } from '../read/open-file';
import type { ByteSink, Piece, RowRange } from '../types';
import { FileBuilder } from '../write/file-builder';
import { LastKey } from '../write/last-key';
import type { DataBlock, PieceSource } from './piece-source';

/** The cells of one block that lie in a range. */
interface CellsInRange {
  cellCount: number;
  firstKey: Buffer;
  lastKey: Buffer;
  /** Whether the block has others too. */
  clipped: boolean;
}

/** Makes a piece from the parent's own blocks, rewriting only those that the range cuts through. */
export async function copyPiece(
  source: PieceSource,
  range: RowRange,
  span: Span,
  createSink: () => Promise<ByteSink>,
): Promise<Piece | undefined> {
  let piece: CopiedPiece | undefined;
  let isFirst = true;
  for await (const entry of source.index.entries(range)) {
    await piece?.copyChunksBefore(entry.offset);
    const data = await source.dataBlock(entry, isFirst);
    isFirst = false;
    if (piece && entry.offset < span.last.offset) {
      await piece.addInner(data, entry);
      continue;
    }
    // Index keys are only bounds, so a block at either end may have none of the range's cells.
    const found = await cellsInRange(data, range);
    if (!found) continue;
    const key = piece ? entry.key : found.firstKey;
    piece ??= new CopiedPiece(source, range, await createSink(), found);
    await piece.addEdge(data, key, found);
  }
  return piece?.finish();
}

async function cellsInRange(data: DataBlock, range: RowRange): Promise<CellsInRange | undefined> {
  const cursor = (await data.cursor()).within(range);
  if (!cursor.next()) return undefined;
  const { cell } = cursor;
  const firstKey = cell.copyKey();
  const lastKey = new ByteWriter();
  let cellCount = 0;
  do {
    cellCount++;
    lastKey.clear().raw(cell.key, cell.keyStart, cell.keyLength);
  } while (cursor.next());
  return { cellCount, firstKey, lastKey: lastKey.view(), clipped: cursor.clipped };
}

class CopiedPiece {
  private readonly file: OpenFile;
  private readonly builder: FileBuilder;
  private readonly bloom: BloomCopier | undefined;
  private readonly deleteFamilyBloom: BloomCopier | undefined;
  private readonly firstKey: Buffer;
  /** The last key so far, or the block to find it in. */
  private last: Buffer | DataBlock;
  private cellCount = 0;

  constructor(
    private readonly source: PieceSource,
    private readonly range: RowRange,
    sink: ByteSink,
    { firstKey, lastKey }: CellsInRange,
  ) {
    this.file = source.file;
    const { bloom, deleteFamilyBloom, codecChoice } = source.file;
    const builder = (this.builder = new FileBuilder(sink, codecChoice));
    this.bloom = bloom && new BloomCopier(bloom.index, bloom.settings, source, builder, firstKey);
    this.deleteFamilyBloom =
      deleteFamilyBloom && new BloomCopier(deleteFamilyBloom, BY_ROW, source, builder, firstKey);
    this.firstKey = firstKey;
    this.last = lastKey;
  }

  async addEdge(data: DataBlock, indexKey: Buffer, found: CellsInRange): Promise<void> {
    this.cellCount += found.cellCount;
    this.last = found.lastKey;
    await this.builder.addDataBlock(
      found.clipped ? await this.rewrite(data) : data.block,
      indexKey,
    );
  }

  async addInner(data: DataBlock, entry: IndexEntry): Promise<void> {
    this.cellCount += this.estimateCells(data);
    this.last = data;
    await this.builder.addDataBlock(data.block, entry.key);
  }

  /** Copies the Bloom chunks that lie between two data blocks, in the order the stream meets them. */
  async copyChunksBefore(offset: number): Promise<void> {
    for (;;) {
      const general = this.bloom?.chunkBefore(offset);
      const deletes = this.deleteFamilyBloom?.chunkBefore(general?.offset ?? offset);
      const chunk = deletes ?? general;
      if (!chunk) return;
      await this.source.catchBlock(chunk, MAGIC.bloomChunk);
      await (deletes ? this.deleteFamilyBloom : this.bloom)!.copyNext();
    }
  }

  async finish(): Promise<Piece> {
    const { source, file } = this;
    const lastKey = await this.lastKey();
    const cellCount = Math.min(Math.round(this.cellCount), file.trailer.cellCount);
    const share = cellCount / file.trailer.cellCount;
    const generalBloom = await this.bloom?.finish(lastKey, share);
    const deleteFamilyBloom = await this.deleteFamilyBloom?.finish(lastKey, share);
    const fileInfo = source.inheritedInfo(this.range).set(INFO.lastKey, lastKey);
    setBloomEntries(fileInfo, generalBloom && file.bloom?.settings, lastKey);
    if (this.deleteFamilyBloom && !deleteFamilyBloom)
      fileInfo.set(INFO.deleteFamilyCount, int64Bytes(0));
    const metaBlocks = source.metaBlocks();
    const sizeBytes = await this.builder.finish({
      cellCount,
      fileInfo,
      metaBlocks,
      generalBloom,
      deleteFamilyBloom,
    });
    return { sizeBytes, firstRow: rowOf(this.firstKey), lastKey: parseKey(lastKey) };
  }

  private async lastKey(): Promise<Buffer> {
    const { last } = this;
    if (Buffer.isBuffer(last)) return last;
    const found = await cellsInRange(last, this.range);
    if (found && !found.clipped) return found.lastKey;
    throw corrupt(last.block.place, "the block's cells are not those that the index promises");
  }

  private async rewrite(data: DataBlock): Promise<Block> {
    const { layout, codec } = this.file;
    const cursor = (await data.cursor()).within(this.range);
    const encoder = createEncoder(layout, data.block.uncompressedBytes);
    const last = new LastKey();
    for (const { cell } = cursor; cursor.next();) {
      last.face(cell);
      encoder.append(cell, last);
      last.become(cell);
    }
    return Block.create(dataMagic(layout), encoder.finish(), codec);
  }

  /** The block's share of the parent's cells. Counting them would take a fifth of a cut's time. */
  private estimateCells(data: DataBlock): number {
    const { trailer } = this.file;
    const sizeBytes = HEADER_BYTES + data.block.uncompressedBytes;
    return Math.max(
      1,
      (trailer.cellCount * sizeBytes) / Math.max(sizeBytes, dataBytesOf(this.file)),
    );
  }
}

/** About what all the data blocks take, uncompressed. */
function dataBytesOf({ trailer, bytes, bloom, deleteFamilyBloom }: OpenFile): number {
  const trailerBytes = bytes.source.sizeBytes - trailer.place.offset;
  const bloomBytes = (bloom?.index.sizeBytes ?? 0) + (deleteFamilyBloom?.sizeBytes ?? 0);
  const leafBytes = trailer.indexLevels > 1 ? trailer.uncompressedIndexBytes : 0;
  return trailer.uncompressedBytes - trailerBytes - bloomBytes - leafBytes;
}
