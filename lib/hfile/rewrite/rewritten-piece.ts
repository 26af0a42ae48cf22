import type { ByteSink, Piece, RowRange } from '../types';
import { CellWriter } from '../write/cell-writer';
import type { PieceSource } from './piece-source';

/**
 * Makes a piece cell by cell. For one so small that its blocks are decoded anyway, this gives
 * exact file-info, and Bloom filters of its own size that cost no request.
 */
export async function rewritePiece(
  source: PieceSource,
  range: RowRange,
  createSink: () => Promise<ByteSink>,
): Promise<Piece | undefined> {
  const { name, codecChoice, layout, bloom } = source.file;
  const options = {
    name,
    codecChoice,
    layout,
    bloom: bloom?.settings,
    fileInfo: source.inheritedInfo(range),
  };
  let writer: CellWriter | undefined;
  let isFirst = true;
  for await (const entry of source.index.entries(range)) {
    const cursor = (await (await source.dataBlock(entry, isFirst)).cursor()).within(range);
    isFirst = false;
    while (cursor.next()) {
      writer ??= new CellWriter(await createSink(), options);
      writer.appendStored(cursor);
      if (writer.needsDrain) await writer.drain();
    }
  }
  return writer?.finishPiece(source.metaBlocks());
}
