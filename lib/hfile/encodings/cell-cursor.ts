import { ByteWriter } from '../../bytes/byte-writer';
import { wordsOf } from '../../bytes/words';
import type { Place } from '../file-errors';
import type { ByteReader } from '../format/byte-reader';
import { compareRow } from '../format/keys';
import { advanceInOrder, RawCell } from '../format/raw-cell';
import type { RowRange } from '../types';
import type { CellLayout } from './layout';

/** Walks the cells of one data block. */
export abstract class CellCursor {
  /** Valid until the next call of `next`. */
  readonly cell = new RawCell();
  /** Whether a cell outside the range has been met. */
  clipped = false;
  private startRow: Buffer | undefined;
  private endRow: Buffer | undefined;
  private previousKey: ByteWriter | undefined;

  constructor(
    protected readonly input: ByteReader,
    protected readonly layout: CellLayout,
  ) {
    if (input.remaining === 0) throw input.corrupt('the data block has no cells');
    const { cell } = this;
    cell.key = cell.value = cell.tags = input.bytes;
    cell.keyWords = cell.valueWords = wordsOf(input.bytes);
  }

  get place(): Place {
    return this.input.place;
  }

  /** Also checks the order of the cells, since one out of place could be dropped unnoticed. */
  within({ startRow, endRow }: RowRange): this {
    this.startRow = startRow.length > 0 ? startRow : undefined;
    this.endRow = endRow.length > 0 ? endRow : undefined;
    this.previousKey = new ByteWriter();
    return this;
  }

  next(): boolean {
    const { cell, input, startRow, endRow, previousKey } = this;
    while (input.remaining > 0) {
      this.decode();
      if (previousKey) advanceInOrder(previousKey, cell, input.place);
      const outside =
        (startRow !== undefined && compareRow(cell.key, cell.keyStart, startRow) < 0) ||
        (endRow !== undefined && compareRow(cell.key, cell.keyStart, endRow) >= 0);
      if (!outside) return true;
      this.clipped = true;
    }
    return false;
  }

  /** Points `cell` at the next cell, with a checked key. */
  protected abstract decode(): void;
}
