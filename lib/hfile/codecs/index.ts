import type { Compression, ZstdFraming } from '../types';
import type { Codec } from './codec';
import { blockFramed } from './framing';
import { gzip } from './gzip';
import { lz4 } from './lz4';
import { snappy } from './snappy';
import { zstd } from './zstd';

export type { Codec } from './codec';
export { isZstdFrame } from './zstd';

/** Compression.Algorithm, by the number that the trailer stores. */
export const CODEC_NAMES = [
  'LZO',
  'GZ',
  'NONE',
  'SNAPPY',
  'LZ4',
  'BZIP2',
  'ZSTD',
  'LZMA',
  'BROTLI',
] as const;

export interface CodecChoice {
  compression: Compression;
  zstdFraming?: ZstdFraming;
}

const CODECS: Record<Compression, Codec> = {
  NONE: {
    maxRatio: 1,
    compress: (payload) => Promise.resolve([payload]),
    decompress: (stored) => Promise.resolve(stored),
  },
  GZ: gzip,
  SNAPPY: blockFramed(snappy),
  LZ4: blockFramed(lz4),
  ZSTD: zstd,
};
const ZSTD_BLOCKS = blockFramed(zstd);

export function isCompression(name: string): name is Compression {
  return Object.hasOwn(CODECS, name);
}

export function codecFor({ compression, zstdFraming }: CodecChoice): Codec {
  return compression === 'ZSTD' && zstdFraming === 'blocks' ? ZSTD_BLOCKS : CODECS[compression];
}
