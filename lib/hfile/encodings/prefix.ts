import { KEY_END_BYTES } from '../format/keys';
import type { RawCell } from '../format/raw-cell';
import type { LastKey } from '../write/last-key';
import { DeltaCursor, DeltaEncoder } from './delta';

/** PrefixKeyDeltaEncoder: the lengths of new key bytes, value and shared key bytes; the bytes. */
export class PrefixCursor extends DeltaCursor {
  protected decodeKeyAndValue(): void {
    const { cell, input } = this;
    const newBytes = input.varint();
    cell.valueLength = input.varint();
    const common = input.varint();
    this.keepKeyPrefix(common);
    this.readKeyUpTo(common + newBytes);
    cell.valueStart = input.skip(cell.valueLength);
  }
}

export class PrefixEncoder extends DeltaEncoder {
  protected encodeKeyAndValue(cell: RawCell, last: LastKey): void {
    const { keyWords, keyStart, keyLength } = cell;
    // Only in keys of one length do the timestamps line up.
    const column = this.commonColumnBytes(last);
    const isSameColumn = keyLength === last.key.length && column === keyLength - KEY_END_BYTES;
    const common = isSameColumn ? column + last.sharedEndBytes : column;
    this.out
      .varint(keyLength - common)
      .varint(cell.valueLength)
      .varint(common);
    this.out.rawWords(keyWords, keyStart + common, keyLength - common);
    this.out.rawWords(cell.valueWords, cell.valueStart, cell.valueLength);
  }
}
