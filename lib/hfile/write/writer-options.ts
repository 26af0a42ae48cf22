import { invalidInput } from '../../errors';
import { isBloomType } from '../bloom/bloom-settings';
import { isCompression } from '../codecs';
import { isEncoding } from '../encodings';
import { bulkLoadEntries, isStructural } from '../format/file-info';
import { MAX_ROW_BYTES } from '../format/keys';
import type { BloomSettings, Compression, Encoding, ZstdFraming } from '../types';
import { MAX_BLOCK_SETTING_BYTES, type CellWriterOptions } from './cell-writer';

/** How a new file is written. HBase reads a file by its own settings, not by its family's. */
export interface HFileWriterOptions {
  /**
   * Names the file in errors.
   * @default 'new HFile'
   */
  name?: string;
  /**
   * The servers must have this codec.
   * @default 'NONE'
   */
  compression?: Compression;
  /**
   * Must suit the servers' `hbase.io.compress.zstd.codec`.
   * @default 'plain'
   */
  zstdFraming?: ZstdFraming;
  /** @default 'NONE' */
  encoding?: Encoding;
  /** Without it, the file has a filter for family deletes only. */
  bloom?: BloomSettings;
  /**
   * Whether cells may carry tags. It costs each cell one or two bytes.
   * @default true
   */
  tags?: boolean;
  /**
   * Stores repeated tags once for each block, with PREFIX, DIFF and FAST_DIFF.
   * @default false
   */
  compressTags?: boolean;
  /**
   * The size at which a data block ends, before encoding and compression.
   * @default 65536
   */
  blockBytes?: number;
  /**
   * The size at which an index block ends.
   * @default 131072
   */
  indexBlockBytes?: number;
  /** Further entries. They may replace the bulk-load entries, but none that describe the cells. */
  fileInfo?: ReadonlyMap<string, Buffer>;
}

/** Checks the options and fills in the defaults. */
export function resolveOptions(options: HFileWriterOptions): CellWriterOptions {
  const {
    name = 'new HFile',
    compression = 'NONE',
    zstdFraming,
    encoding = 'NONE',
    tags = true,
  } = options;
  const problem = findProblem(options);
  if (problem) throw invalidInput(name, problem);
  const hasCompressedTags = tags && encoding !== 'NONE' && (options.compressTags ?? false);
  return {
    name,
    codecChoice: { compression, zstdFraming },
    layout: { encoding, hasTags: tags, hasCompressedTags, hasSequenceIds: false },
    bloom: options.bloom && { type: options.bloom.type, prefixLength: options.bloom.prefixLength },
    blockBytes: options.blockBytes,
    indexBlockBytes: options.indexBlockBytes,
    fileInfo: new Map([...bulkLoadEntries(), ...(options.fileInfo ?? [])]),
  };
}

function findProblem(options: HFileWriterOptions): string | undefined {
  const { compression = 'NONE', zstdFraming = 'plain', encoding = 'NONE', bloom } = options;
  if (!isCompression(compression)) return `the compression ${String(compression)} is not supported`;
  if (!['plain', 'blocks'].includes(zstdFraming)) return 'zstdFraming must be "plain" or "blocks"';
  if (!isEncoding(encoding)) return `the encoding ${String(encoding)} is not supported`;
  if (bloom && !isBloomType(bloom.type))
    return `the Bloom type ${String(bloom.type)} is not supported`;
  if (bloom?.type === 'ROWPREFIX_FIXED_LENGTH' && !isSize(bloom.prefixLength ?? 0, MAX_ROW_BYTES)) {
    return `bloom.prefixLength must be a whole number from 1 to ${MAX_ROW_BYTES}`;
  }
  for (const option of ['blockBytes', 'indexBlockBytes'] as const) {
    if (!isSize(options[option] ?? 1, MAX_BLOCK_SETTING_BYTES)) {
      return `${option} must be a whole number from 1 to ${MAX_BLOCK_SETTING_BYTES}`;
    }
  }
  const reserved = [...(options.fileInfo?.keys() ?? [])].find(isStructural);
  return reserved && `the file-info entry ${reserved} is set by the writer`;
}

function isSize(value: number, max: number): boolean {
  return Number.isInteger(value) && value >= 1 && value <= max;
}
