import type { Place } from '../file-errors';
import { ByteReader } from '../format/byte-reader';
import type { BlockEncoder } from './block-encoder';
import type { CellCursor } from './cell-cursor';
import { DiffCursor, DiffEncoder } from './diff';
import { FastDiffCursor, FastDiffEncoder } from './fast-diff';
import { ENCODING_IDS, type CellLayout } from './layout';
import { PlainCursor, PlainEncoder } from './plain';
import { PrefixCursor, PrefixEncoder } from './prefix';
import { RowIndexCursor, RowIndexEncoder } from './row-index';

export type { BlockEncoder } from './block-encoder';
export type { CellCursor } from './cell-cursor';
export { type CellLayout, dataMagic, isEncoding } from './layout';

const IMPLEMENTATIONS = {
  NONE: { Cursor: PlainCursor, Encoder: PlainEncoder },
  PREFIX: { Cursor: PrefixCursor, Encoder: PrefixEncoder },
  DIFF: { Cursor: DiffCursor, Encoder: DiffEncoder },
  FAST_DIFF: { Cursor: FastDiffCursor, Encoder: FastDiffEncoder },
  ROW_INDEX_V1: { Cursor: RowIndexCursor, Encoder: RowIndexEncoder },
};

export function createCursor(payload: Buffer, layout: CellLayout, place: Place): CellCursor {
  const { encoding } = layout;
  const input = new ByteReader(payload, place);
  if (encoding !== 'NONE' && input.uint16() !== ENCODING_IDS[encoding]) {
    throw input.corrupt(`the block is not in the file's encoding, ${encoding}`);
  }
  return new IMPLEMENTATIONS[encoding].Cursor(input, layout);
}

export function createEncoder(layout: CellLayout, capacityBytes: number): BlockEncoder {
  return new IMPLEMENTATIONS[layout.encoding].Encoder(layout, capacityBytes);
}
