import pMap from 'p-map';
import { EMPTY } from '../../bytes/bytes';
import { invalidInput } from '../../errors';
import { Heap } from '../../heap';
import type { CellCursor } from '../encodings';
import { ORIGIN } from '../format/file-info';
import { LATEST_TIMESTAMP, printableKey } from '../format/keys';
import type { OpenFile } from '../read/open-file';
import type { HFileReader } from '../read/reader';
import { scan } from '../read/scan';
import type { ByteSink, Piece, RowRange } from '../types';
import { CellWriter, type CellWriterOptions } from '../write/cell-writer';
import { longEntry, mergeFileInfo } from './merged-file-info';

/** Shared among the inputs, within the limits for one read. */
const READ_BUDGET_BYTES = 32 * 1024 * 1024;
const MIN_READ_BYTES = 32 * 1024;
const MAX_READ_BYTES = 4 * 1024 * 1024;
/** With more inputs than this, decompressing ahead would cost too much memory. */
const MAX_INPUTS_READING_AHEAD = 128;
const FIRST_READS_AT_ONCE = 8;

interface MergeInput {
  /** Of identical keys, the one with the lowest rank comes first. */
  rank: number;
  cursor: CellCursor;
  laterBlocks: AsyncGenerator<CellCursor, void>;
}

/**
 * Merges the cells that the files have in the range into one file, dropping none. It holds no
 * stream open. Without any such cell it creates no sink and returns undefined.
 * @param inOrder of identical keys, the one in the earlier file comes first, and so is served
 */
export async function mergeHFiles(
  readers: readonly HFileReader[],
  range: RowRange,
  createSink: () => Promise<ByteSink>,
  inOrder = false,
): Promise<Piece | undefined> {
  const given = readers.map((reader) => reader.file);
  const files = inOrder ? given : newestFirst(given);
  const inputs = await startInputs(files, range);
  if (inputs.length === 0) return undefined;
  checkFamilies(files, inputs);
  const options = outputOptions(newestFirst(inputs.map(({ rank }) => files[rank]!).reverse()));
  const sink = await createSink();
  try {
    const writer = new CellWriter(sink, options);
    await mergeInto(writer, inputs);
    const piece = await writer.finishPiece();
    await sink.close();
    return piece;
  } catch (error) {
    sink.abort();
    throw error;
  }
}

export type CellSink = Pick<CellWriter, 'appendStored' | 'needsDrain' | 'drain'>;

/** Gives `sink` every cell of the files, in order. Of identical keys, the earlier file's is first. */
export async function mergeCells(readers: readonly HFileReader[], sink: CellSink): Promise<void> {
  const files = readers.map((reader) => reader.file);
  const inputs = await startInputs(files, { startRow: EMPTY, endRow: EMPTY });
  await mergeInto(sink, inputs);
}

/**
 * Of identical keys in one file, HBase serves the first. Among files loaded by one call it serves
 * that of the smallest file, then of the latest bulk-load time (StoreFileComparators.SEQ_ID).
 * Random names decide the rest; here the file listed last wins.
 */
function newestFirst(files: readonly OpenFile[]): OpenFile[] {
  const time = (file: OpenFile): bigint =>
    longEntry(file.fileInfo, ORIGIN.bulkLoadTime) ?? LATEST_TIMESTAMP;
  const size = (file: OpenFile): number => file.bytes.source.sizeBytes;
  return files.toReversed().sort((a, b) => size(a) - size(b) || Number(time(b) - time(a)));
}

async function startInputs(files: readonly OpenFile[], range: RowRange): Promise<MergeInput[]> {
  const share = Math.floor(READ_BUDGET_BYTES / files.length);
  const readBytes = Math.min(MAX_READ_BYTES, Math.max(MIN_READ_BYTES, share));
  const blocksAhead = files.length > MAX_INPUTS_READING_AHEAD ? 0 : 1;
  const start = async (file: OpenFile, rank: number): Promise<MergeInput[]> => {
    const laterBlocks = scan(file, range, { readBytes, blocksAhead });
    const cursor = await nextBlockWithCells(laterBlocks);
    return cursor ? [{ rank, cursor, laterBlocks }] : [];
  };
  return (await pMap(files, start, { concurrency: FIRST_READS_AT_ONCE })).flat();
}

/** The cursor stands on its first cell. */
async function nextBlockWithCells(
  blocks: AsyncGenerator<CellCursor, void>,
): Promise<CellCursor | undefined> {
  for (let block = await blocks.next(); !block.done; block = await blocks.next()) {
    if (block.value.next()) return block.value;
  }
  return undefined;
}

function checkFamilies(files: readonly OpenFile[], inputs: readonly MergeInput[]): void {
  const found = inputs.map(({ rank, cursor }) => ({
    name: files[rank]!.name,
    family: printableKey(files[rank]!.checkedFamily(cursor)),
  }));
  const largest = found.at(-1)!;
  const other = found.find(({ family }) => family !== largest.family);
  if (!other) return;
  throw invalidInput(
    largest.name,
    `it has the family "${largest.family}" and cannot be merged with ${other.name}, which has "${other.family}"`,
  );
}

async function mergeInto(writer: CellSink, inputs: MergeInput[]): Promise<void> {
  const heap = new Heap(
    inputs,
    (a, b) => a.cursor.cell.compareTo(b.cursor.cell) || a.rank - b.rank,
  );
  for (let input = heap.top; input; input = heap.top) {
    writer.appendStored(input.cursor);
    if (writer.needsDrain) await writer.drain();
    const cursor = input.cursor.next() ? input.cursor : await nextBlockWithCells(input.laterBlocks);
    if (cursor) {
      input.cursor = cursor;
      heap.siftDown();
    } else {
      heap.removeTop();
    }
  }
}

/** Follows the largest file, which comes last. A bulk load replaces sequence ids, so none are kept. */
function outputOptions(files: readonly OpenFile[]): CellWriterOptions {
  const largest = files.at(-1)!;
  return {
    name:
      files.length === 1
        ? largest.name
        : `the merge of ${largest.name} and ${files.length - 1} more`,
    codecChoice: largest.codecChoice,
    layout: {
      encoding: largest.layout.encoding,
      hasTags: files.some((file) => file.layout.hasTags),
      hasCompressedTags: false,
      hasSequenceIds: false,
    },
    bloom: files.findLast((file) => file.bloom)?.bloom?.settings,
    fileInfo: mergeFileInfo(files.map((file) => file.fileInfo)),
  };
}
