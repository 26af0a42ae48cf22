import { MAGIC, type Magic } from '../format/block';
import type { Encoding } from '../types';

/** What decides the bytes of a data block. It holds for a whole file. */
export interface CellLayout {
  encoding: Encoding;
  hasTags: boolean;
  /** Only PREFIX, DIFF and FAST_DIFF act on this. */
  hasCompressedTags: boolean;
  hasSequenceIds: boolean;
}

/** DataBlockEncoding. The id leads the payload of every encoded block. */
export const ENCODING_IDS: Record<Encoding, number> = {
  NONE: 0,
  PREFIX: 2,
  DIFF: 3,
  FAST_DIFF: 4,
  ROW_INDEX_V1: 7,
};

export function isEncoding(name: string): name is Encoding {
  return Object.hasOwn(ENCODING_IDS, name);
}

export function dataMagic({ encoding }: CellLayout): Magic {
  return encoding === 'NONE' ? MAGIC.data : MAGIC.encodedData;
}
