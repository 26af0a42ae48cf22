import type { BloomSettings, Encoding, HFileWriterOptions } from '../../lib/hfile';

export const CODECS: Pick<HFileWriterOptions, 'compression' | 'zstdFraming'>[] = [
  { compression: 'NONE' },
  { compression: 'GZ' },
  { compression: 'SNAPPY' },
  { compression: 'LZ4' },
  { compression: 'ZSTD', zstdFraming: 'plain' },
  { compression: 'ZSTD', zstdFraming: 'blocks' },
];
export const ENCODINGS: Encoding[] = ['NONE', 'PREFIX', 'DIFF', 'FAST_DIFF', 'ROW_INDEX_V1'];
export const BLOOMS: BloomSettings[] = [
  { type: 'ROW' },
  { type: 'ROWCOL' },
  { type: 'ROWPREFIX_FIXED_LENGTH', prefixLength: 7 },
];

export function codecName(codec: (typeof CODECS)[number]): string {
  return Object.values(codec).join(' ');
}
