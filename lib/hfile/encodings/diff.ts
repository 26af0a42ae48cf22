import { significantBytes } from '../../bytes/byte-writer';
import { uint16At } from '../../bytes/bytes';
import { KEY_END_BYTES } from '../format/keys';
import type { RawCell } from '../format/raw-cell';
import type { LastKey } from '../write/last-key';
import { DeltaCursor, DeltaEncoder } from './delta';

const SAME_KEY_LENGTH = 0x01;
const SAME_VALUE_LENGTH = 0x02;
const SAME_TYPE = 0x04;
const TIMESTAMP_IS_DIFFERENCE = 0x08;
/** Three bits hold the timestamp's size in bytes, less one. */
const TIMESTAMP_SIZE_SHIFT = 4;
const TIMESTAMP_IS_NEGATIVE = 0x80;

/**
 * DiffKeyDeltaEncoder: the family; then for each cell flags, [key length], [value length], shared
 * key bytes, the rest of row and qualifier, a little-endian timestamp, [type], value.
 */
export class DiffCursor extends DeltaCursor {
  private timestamp = 0n;
  private type = 0;

  protected decodeKeyAndValue(): void {
    const { cell, input, key } = this;
    if (key.length === 0) this.family = input.slice(1 + input.bytes[input.position]!);
    const flags = input.uint8();
    const keyLength = flags & SAME_KEY_LENGTH ? key.length : input.varint();
    if (!(flags & SAME_VALUE_LENGTH)) cell.valueLength = input.varint();
    this.readColumn(keyLength, input.varint());
    this.timestamp = this.readTimestamp(flags);
    if (!(flags & SAME_TYPE)) this.type = input.uint8();
    key.int64(this.timestamp).uint8(this.type);
    cell.valueStart = input.skip(cell.valueLength);
  }

  private readTimestamp(flags: number): bigint {
    const size = 1 + ((flags >> TIMESTAMP_SIZE_SHIFT) & 7);
    let value = 0n;
    for (let i = 0; i < size; i++) value |= BigInt(this.input.uint8()) << BigInt(8 * i);
    if (flags & TIMESTAMP_IS_NEGATIVE) value = -value;
    return BigInt.asIntN(64, flags & TIMESTAMP_IS_DIFFERENCE ? this.timestamp - value : value);
  }
}

export class DiffEncoder extends DeltaEncoder {
  private timestamp = 0n;
  private valueLength = 0;

  protected encodeKeyAndValue(cell: RawCell, last: LastKey): void {
    const { out } = this;
    const { key, keyStart, keyLength, valueLength } = cell;
    const type = key[keyStart + keyLength - 1]!;
    let flags = 0;
    if (this.cellCount === 0) {
      const familyStart = keyStart + 2 + uint16At(key, keyStart);
      out.raw(key, familyStart, 1 + key[familyStart]!);
    } else {
      if (keyLength === last.key.length) flags |= SAME_KEY_LENGTH;
      if (valueLength === this.valueLength) flags |= SAME_VALUE_LENGTH;
      if (type === last.key.bytes[last.key.length - 1]) flags |= SAME_TYPE;
    }
    const flagsAt = out.extend(1);
    if (!(flags & SAME_KEY_LENGTH)) out.varint(keyLength);
    if (!(flags & SAME_VALUE_LENGTH)) out.varint(valueLength);
    const common = this.commonColumnBytes(last);
    out.varint(common);
    this.writeColumn(cell, common);
    flags |= this.writeTimestamp(key.readBigInt64BE(keyStart + keyLength - KEY_END_BYTES));
    out.bytes[flagsAt] = flags;
    if (!(flags & SAME_TYPE)) out.uint8(type);
    out.rawWords(cell.valueWords, cell.valueStart, valueLength);
    this.valueLength = valueLength;
  }

  /** Writes the timestamp or its distance from the last, whichever is shorter. Returns flags. */
  private writeTimestamp(timestamp: bigint): number {
    const difference = this.timestamp - timestamp;
    const useDifference = this.cellCount > 0 && abs(difference) < abs(timestamp);
    const value = useDifference ? difference : timestamp;
    const size = significantBytes(abs(value));
    const at = this.out.extend(8);
    this.out.bytes.writeBigUInt64LE(abs(value), at);
    this.out.length = at + size;
    this.timestamp = timestamp;
    return (
      ((size - 1) << TIMESTAMP_SIZE_SHIFT) |
      (useDifference ? TIMESTAMP_IS_DIFFERENCE : 0) |
      (value < 0n ? TIMESTAMP_IS_NEGATIVE : 0)
    );
  }
}

function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}
