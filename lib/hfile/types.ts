/** Random access to one file. Its errors reach the caller unchanged. */
export interface ByteSource {
  /** Names the file in errors. */
  name: string;
  sizeBytes: number;
  /** Exactly these bytes. They are never modified. */
  read(offset: number, length: number): Promise<Buffer>;
  /** The same bytes in chunks of any size. Used for long runs where it exists. */
  stream?(offset: number, length: number): AsyncIterable<Buffer>;
}

/** Where one file goes. Its errors reach the caller unchanged. */
export interface ByteSink {
  /** Resolves when there is room for more. The chunks are never modified afterwards. */
  write(chunks: Buffer[]): Promise<void>;
  close(): Promise<void>;
  /** Gives up on the file, even during `write` or `close`. */
  abort(): void;
}

/** The codec of a file's blocks, as in a family's COMPRESSION. */
export type Compression = 'NONE' | 'GZ' | 'SNAPPY' | 'LZ4' | 'ZSTD';

/**
 * Hadoop's ZStandardCodec, HBase's default, stores `plain` Zstandard frames. HBase's own
 * ZstdCodec classes wrap them in length-prefixed `blocks`. Neither reads the other's files.
 */
export type ZstdFraming = 'plain' | 'blocks';

/** How cells are laid out within a block, as in a family's DATA_BLOCK_ENCODING. */
export type Encoding = 'NONE' | 'PREFIX' | 'DIFF' | 'FAST_DIFF' | 'ROW_INDEX_V1';

/** What a Bloom filter is keyed by, as in a family's BLOOMFILTER. */
export type BloomType = 'ROW' | 'ROWCOL' | 'ROWPREFIX_FIXED_LENGTH';

/** The Bloom filter to write. */
export interface BloomSettings {
  type: BloomType;
  /** For ROWPREFIX_FIXED_LENGTH only. */
  prefixLength?: number;
}

/** The Bloom filter that a file has. Its size is that of all chunks, uncompressed. */
export interface BloomInfo extends BloomSettings {
  keyCount: number;
  chunkCount: number;
  sizeBytes: number;
}

/** A value, or one of HBase's four delete markers. */
export type CellType = 'Put' | 'Delete' | 'DeleteFamilyVersion' | 'DeleteColumn' | 'DeleteFamily';

/** What places a cell in a table. Cells sort by these fields, with the newest timestamp first. */
export interface CellKey {
  row: Buffer;
  family: Buffer;
  qualifier: Buffer;
  timestamp: bigint;
  /** `Minimum` and `Maximum` belong to the made-up keys of an index. */
  type: CellType | 'Minimum' | 'Maximum';
}

/** Metadata of one cell, such as a visibility label, an ACL or a TTL. */
export interface Tag {
  /** A code from HBase's TagType. */
  type: number;
  value: Buffer;
}

/** A cell as `HFileReader.cells` gives it. */
export interface Cell extends CellKey {
  value: Buffer;
  tags: Tag[];
  /** The MVCC number, or 0 if the file has none. A bulk load replaces it. */
  sequenceId: bigint;
}

/** A cell to give to `HFileWriter.append`. */
export interface NewCell extends Omit<CellKey, 'type'> {
  /** @default 'Put' */
  type?: CellKey['type'];
  value: Buffer;
  tags?: Tag[];
}

/** The timestamps of a file's cells. Both ends are included. */
export interface TimeRange {
  min: bigint;
  max: bigint;
}

/** What the end of a file says about it. Offsets are in bytes from the start of the file. */
export interface HFileInfo {
  majorVersion: number;
  minorVersion: number;
  sizeBytes: number;
  uncompressedBytes: number;
  /** 0 only if there are no cells. May be an estimate in a piece of a cut file. */
  cellCount: number;
  /** Taken from the index, as HBase takes it. Absent if there are no cells. */
  firstKey?: CellKey;
  /** Absent if there are no cells. */
  lastKey?: CellKey;
  compression: Compression;
  /** Present with ZSTD. */
  zstdFraming?: ZstdFraming;
  encoding: Encoding;
  /** Of the root index block; each block names its own. */
  checksum: 'NONE' | 'CRC32' | 'CRC32C';
  bloom?: BloomInfo;
  hasDeleteFamilyBloom: boolean;
  /** Covers every cell, and may be wider. */
  timeRange?: TimeRange;
  /** Whether cells have room for tags, even if none carries any. */
  hasTags: boolean;
  hasCompressedTags: boolean;
  hasSequenceIds: boolean;
  comparator: string;
  indexLevels: number;
  rootIndexCount: number;
  metaBlockNames: string[];
  /** -1 if there are no cells. */
  firstDataBlockOffset: number;
  /** -1 if there are no cells. */
  lastDataBlockOffset: number;
  loadOnOpenOffset: number;
  fileInfoOffset: number;
  /** Names have one character for each byte (Latin-1). */
  fileInfo: Map<string, Buffer>;
}

/** What `HFileWriter.close` reports of the finished file. */
export interface WrittenFile {
  sizeBytes: number;
  cellCount: number;
  /** Absent if there are no cells. */
  firstRow?: Buffer;
  /** Absent if there are no cells. */
  lastRow?: Buffer;
}

/** Includes its start and excludes its end. An empty row leaves that side unbounded. */
export interface RowRange {
  startRow: Buffer;
  endRow: Buffer;
}

/** A file made by cutting or merging. It has at least one cell. */
export interface Piece {
  sizeBytes: number;
  firstRow: Buffer;
  lastKey: CellKey;
}
