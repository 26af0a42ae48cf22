import { EMPTY } from '../../bytes/bytes';
import { parseTimeRange } from '../format/file-info';
import { parseKey } from '../format/keys';
import type { ByteSource, Cell, HFileInfo } from '../types';
import { OpenFile } from './open-file';
import { scan } from './scan';
import { verifyFile } from './verify';

/** Reads one HFile. It holds nothing open between calls, and calls may overlap. */
export class HFileReader {
  /** What the end of the file says about it. */
  readonly info: HFileInfo;
  /** @internal */
  readonly file: OpenFile;

  private constructor(file: OpenFile) {
    this.file = file;
    this.info = describe(file);
  }

  /** Reads the end of the file, in one or two requests, and decodes no data block. */
  static async open(source: ByteSource): Promise<HFileReader> {
    return new HFileReader(await OpenFile.open(source));
  }

  /** The cells from `startRow` up to but excluding `endRow`. Absent or empty means unbounded. */
  async *cells(options: { startRow?: Buffer; endRow?: Buffer } = {}): AsyncIterable<Cell> {
    const { startRow = EMPTY, endRow = EMPTY } = options;
    for await (const cursor of scan(this.file, { startRow, endRow })) {
      while (cursor.next()) yield cursor.cell.toCell(cursor.place);
    }
  }

  /** Checks every block's checksums and its place in the indexes. `cells` adds the cells' form and order. */
  verify(options: { cells?: boolean } = {}): Promise<{ blocks: number; cells?: number }> {
    return verifyFile(this.file, options.cells ?? false);
  }
}

function describe(file: OpenFile): HFileInfo {
  const { trailer, bloom, lastKey } = file;
  return {
    majorVersion: trailer.majorVersion,
    minorVersion: trailer.minorVersion,
    sizeBytes: file.bytes.source.sizeBytes,
    uncompressedBytes: trailer.uncompressedBytes,
    cellCount: trailer.cellCount,
    // Copies, so that keeping the info does not keep the index in memory.
    ...(lastKey && {
      firstKey: parseKey(Buffer.from(file.rootIndex[0]!.key)),
      lastKey: parseKey(Buffer.from(lastKey)),
    }),
    ...file.codecChoice,
    ...file.layout,
    checksum: file.checksum,
    bloom: bloom && {
      ...bloom.settings,
      keyCount: bloom.index.keyCount,
      chunkCount: bloom.index.chunks.length,
      sizeBytes: bloom.index.sizeBytes,
    },
    hasDeleteFamilyBloom: file.deleteFamilyBloom !== undefined,
    timeRange: parseTimeRange(file.fileInfo, file.fileInfoPlace),
    comparator: trailer.comparator,
    indexLevels: trailer.indexLevels,
    rootIndexCount: trailer.rootIndexCount,
    metaBlockNames: file.metaIndex.map(({ key }) => key.toString()),
    firstDataBlockOffset: trailer.firstDataBlockOffset,
    lastDataBlockOffset: trailer.lastDataBlockOffset,
    loadOnOpenOffset: trailer.loadOnOpenOffset,
    fileInfoOffset: trailer.fileInfoOffset,
    fileInfo: new Map(file.fileInfo),
  };
}
