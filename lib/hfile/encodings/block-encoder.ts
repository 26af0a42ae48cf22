import { ByteWriter } from '../../bytes/byte-writer';
import type { RawCell } from '../format/raw-cell';
import type { LastKey } from '../write/last-key';
import type { CellLayout } from './layout';

/** Builds the payload of one data block. */
export abstract class BlockEncoder {
  cellCount = 0;
  /** What the cells would take without an encoding. HBase sizes blocks by this. */
  plainBytes = 0;
  protected readonly out: ByteWriter;

  constructor(
    protected readonly layout: CellLayout,
    capacityBytes: number,
  ) {
    this.out = new ByteWriter(capacityBytes);
  }

  /** `last` must face the cell. A block's first cell ignores it. */
  append(cell: RawCell, last: LastKey): void {
    this.encode(cell, last);
    this.cellCount++;
    this.plainBytes += 8 + cell.keyLength + cell.valueLength;
    if (this.layout.hasTags) this.plainBytes += 2 + cell.tagsLength;
  }

  finish(): Buffer {
    return this.out.view();
  }

  protected abstract encode(cell: RawCell, last: LastKey): void;

  protected writeSequenceId(cell: RawCell): void {
    if (!this.layout.hasSequenceIds) return;
    const start = this.out.length;
    this.out.vlong(cell.sequenceId);
    this.plainBytes += this.out.length - start;
  }
}
