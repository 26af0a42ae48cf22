/**
 * Reads and writes HBase's HFiles, through byte sources and sinks that the caller supplies.
 *
 *   file                                    every block (HFileBlock)
 *   ┌──────────────────────────────┐        ┌───────────────────────────────────────────┐
 *   │ data block                   │        │  8  magic, naming the block's type        │
 *   │ data block                   │        │  4  bytes after the header                │
 *   │ leaf index     ┐ each after  │        │  4  payload bytes, uncompressed           │
 *   │ Bloom chunk    ┘ its rows    │        │  8  offset of the last block of this type │
 *   │ data block ...               │        │  1  checksum type                         │
 *   ├──────────────────────────────┤        │  4  bytes per checksum                    │
 *   │ meta blocks                  │        │  4  header and payload bytes, as stored   │
 *   │ intermediate index blocks    │        ├───────────────────────────────────────────┤
 *   ├──────── load-on-open ────────┤        │ payload: encoded, then compressed         │
 *   │ root of the data index       │        ├───────────────────────────────────────────┤
 *   │ index of the meta blocks     │        │ checksums over header and payload         │
 *   │ file-info                    │        └───────────────────────────────────────────┘
 *   │ index of each Bloom filter   │
 *   ├──────────────────────────────┤        cell: key length 4, value length 4, key, value,
 *   │ trailer, ending in version   │              [tags length 2, tags], [sequence id]
 *   └──────────────────────────────┘        key:  row length 2, row, family length 1, family,
 *                                                 qualifier, timestamp 8, type 1
 *
 * Integers are big-endian. No block depends on another's contents, so a file can be cut by
 * copying blocks.
 */
export { BulkLoadError, type ErrorCode } from '../errors';
export { HFileReader } from './read/reader';
export type {
  BloomInfo,
  BloomSettings,
  BloomType,
  ByteSink,
  ByteSource,
  Cell,
  CellKey,
  CellType,
  Compression,
  Encoding,
  HFileInfo,
  NewCell,
  Tag,
  TimeRange,
  WrittenFile,
  ZstdFraming,
} from './types';
export { HFileWriter } from './write/writer';
export type { HFileWriterOptions } from './write/writer-options';
