import { mapAhead } from '../../pacing';
import { dataMagic, type CellCursor } from '../encodings';
import type { Block } from '../format/block';
import type { RowRange } from '../types';
import { BlockStream } from './block-stream';
import { endOf, IndexReader } from './index-reader';
import type { OpenFile } from './open-file';

/** Keeps the thread pool, of four threads by default, busy decompressing. */
export const BLOCKS_AHEAD = 3;

interface ScanOptions {
  /** Use ranged reads of this size, and hold no stream open. */
  readBytes?: number;
  blocksAhead?: number;
}

/** A cursor for each block that may have cells of the range. They show those cells only. */
export function scan(
  file: OpenFile,
  range: RowRange,
  { readBytes, blocksAhead = BLOCKS_AHEAD }: ScanOptions = {},
): AsyncGenerator<CellCursor, void> {
  return mapAhead(dataBlocks(file, range, readBytes), blocksAhead, async ({ block, inside }) => {
    const cursor = await file.cursorOn(block);
    return inside ? cursor : cursor.within(range);
  });
}

async function* dataBlocks(
  file: OpenFile,
  range: RowRange,
  readBytes: number | undefined,
): AsyncGenerator<{ block: Block; inside: boolean }, void> {
  const index = new IndexReader(file, readBytes);
  const span = await index.span(range);
  if (!span) return;
  const stream = new BlockStream(file.bytes, span.first.offset, endOf(span), readBytes);
  try {
    for await (const entry of index.entries(range)) {
      const inside = entry.offset > span.first.offset && entry.offset < span.last.offset;
      yield { block: await stream.read(entry, dataMagic(file.layout)), inside };
    }
  } finally {
    await stream.close();
  }
}
