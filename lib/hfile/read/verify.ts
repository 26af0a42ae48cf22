import { ByteWriter } from '../../bytes/byte-writer';
import { EMPTY } from '../../bytes/bytes';
import { mapAhead } from '../../pacing';
import { dataMagic, type CellCursor } from '../encodings';
import { corrupt } from '../file-errors';
import { MAGIC, type Block, type BlockRef, type Magic } from '../format/block';
import type { IndexEntry } from '../format/index-format';
import { compareKeys } from '../format/keys';
import { advanceInOrder } from '../format/raw-cell';
import { BlockStream } from './block-stream';
import { IndexReader } from './index-reader';
import type { OpenFile } from './open-file';
import { BLOCKS_AHEAD } from './scan';

interface Verified {
  blocks: number;
  /** Present if the cells were decoded. */
  cells?: number;
}

export async function verifyFile(file: OpenFile, decodeCells: boolean): Promise<Verified> {
  const decoded = mapAhead(everyBlock(file), BLOCKS_AHEAD, async ({ block, indexKey }) =>
    decodeCells && indexKey ? { indexKey, cursor: await file.cursorOn(block) } : undefined,
  );
  const previousKey = new ByteWriter();
  let [blocks, cells] = [0, 0];
  for await (const data of decoded) {
    blocks++;
    if (data) cells += checkCells(file, data.cursor, data.indexKey, previousKey);
  }
  if (!decodeCells) return { blocks };
  if (file.lastKey && !file.lastKey.equals(previousKey.view())) {
    throw corrupt(file.fileInfoPlace, "the file-info's last key is not that of the last cell");
  }
  return { blocks, cells };
}

/** Returns the number of cells in the block, and leaves its last key in `previous`. */
function checkCells(
  file: OpenFile,
  cursor: CellCursor,
  indexKey: Buffer,
  previous: ByteWriter,
): number {
  const { cell, place } = cursor;
  let count = 0;
  for (; cursor.next(); count++) {
    if (count === 0) {
      const tooEarly = previous.length > 0 && compareKeys(previous.view(), indexKey) > 0;
      if (tooEarly || compareKeys(indexKey, cell.copyKey()) > 0) {
        throw corrupt(place, 'the index has a key for this block that does not fit its cells');
      }
    }
    advanceInOrder(previous, cell, place);
    file.checkedFamily(cursor);
    if (cell.tagsLength > 0) cell.parseTags(place);
  }
  return count;
}

/**
 * Goes by the blocks' own sizes, as a scan in HBase does, and checks that the indexes, which its
 * other reads go by, agree. Data blocks come with their key in the index.
 */
async function* everyBlock(
  file: OpenFile,
): AsyncGenerator<{ block: Block; indexKey?: Buffer }, void> {
  const { trailer, name } = file;
  const index = new IndexReader(file).entries({ startRow: EMPTY, endRow: EMPTY });
  const awaited = sideBlocks(file);
  const stream = new BlockStream(file.bytes, 0, trailer.place.offset);
  let [first, last] = [-1, -1];
  try {
    while (!stream.done) {
      const block = await stream.readNext();
      const { place, bytes, magic } = block;
      awaited.delete(describeBlock(magic, { offset: place.offset, sizeBytes: bytes.length }));
      if (magic !== dataMagic(file.layout)) {
        yield { block };
        continue;
      }
      const entry = (await index.next()).value ?? undefined;
      const indexKey = checkDataBlock(block, entry, last);
      last = place.offset;
      if (first < 0) first = last;
      yield { block, indexKey };
    }
  } finally {
    await stream.close();
  }
  const extra = await index.next();
  if (!extra.done) awaited.add(describeBlock(dataMagic(file.layout), extra.value));
  const [missing] = awaited;
  if (missing) {
    const place = { name, offset: trailer.loadOnOpenOffset };
    throw corrupt(place, `an index names ${missing}, which is not there`);
  }
  if (first !== trailer.firstDataBlockOffset || last !== trailer.lastDataBlockOffset) {
    throw corrupt(trailer.place, 'the trailer misplaces the first or last data block');
  }
}

/** Returns the block's key in the index. */
function checkDataBlock(
  block: Block,
  entry: IndexEntry | undefined,
  previousOffset: number,
): Buffer {
  const { place, bytes } = block;
  if (entry?.offset !== place.offset || entry.sizeBytes !== bytes.length) {
    throw corrupt(place, 'the index does not list this data block');
  }
  if (block.previousOffset !== previousOffset) {
    throw corrupt(
      place,
      `the block puts the previous one at ${block.previousOffset} and not at ${previousOffset}`,
    );
  }
  return entry.key;
}

/** The meta blocks and Bloom chunks that the file promises. */
function sideBlocks({ metaIndex, bloom, deleteFamilyBloom }: OpenFile): Set<string> {
  const chunks = [bloom?.index, deleteFamilyBloom].flatMap((index) => index?.chunks ?? []);
  return new Set([
    ...metaIndex.map((ref) => describeBlock(MAGIC.meta, ref)),
    ...chunks.map((ref) => describeBlock(MAGIC.bloomChunk, ref)),
  ]);
}

function describeBlock(magic: Magic, { offset, sizeBytes }: BlockRef): string {
  return `a ${magic} block of ${sizeBytes} bytes at ${offset}`;
}
