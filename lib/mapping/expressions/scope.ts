import { MAX_RECORD_BYTES, type RecordFields } from '../../records';
import type { ByteString } from '../../values/byte-string';
import { fail } from '../../values/parse';
import type { Value } from '../../values/types';
import type { Zone } from '../../values/zone';

/** What functions may make of any record, and how much more for each byte of its fields. */
const BASE_BYTES = 256 * 1024;
const GROWTH = 16;
/** What a value counts for besides its text. */
const VALUE_BYTES = 16;

/**
 * What the expressions of one mapping share. A stranger may have written them, so the text that
 * they make of a record is bounded by the record's size, however often they name its fields.
 */
export class Scope {
  record!: RecordFields;
  /** The indexes of the fields that the expressions read. */
  readonly used = new Set<number>();
  /** Literals are converted before there is a record. */
  private leftBytes = Infinity;
  private isMeasured = false;

  constructor(readonly zone: Zone) {}

  begin(record: RecordFields): void {
    this.record = record;
    this.leftBytes = BASE_BYTES;
    this.isMeasured = false;
  }

  /** For text that is about to be made. */
  checkRoom(sizeBytes: number): void {
    if (sizeBytes > this.leftBytes && !this.isMeasured) this.measure();
    if (sizeBytes > this.leftBytes || sizeBytes > MAX_RECORD_BYTES) {
      fail('makes too much text for a record of this size');
    }
  }

  /** Joins two texts if there is room for both. Nothing is copied until the result is read. */
  append(start: ByteString, end: ByteString): ByteString {
    this.checkRoom(start.length + end.length);
    return start + end;
  }

  /** For text that has been made. */
  spend(sizeBytes: number): void {
    this.checkRoom(sizeBytes);
    this.leftBytes -= sizeBytes;
  }

  /** Few records need more than the base, so the others are never measured. */
  private measure(): void {
    const { record } = this;
    const fields = [[...this.used].map((index) => record.value(index)), record.otherFields?.()];
    this.leftBytes += GROWTH * sizeOf(fields as Value);
    this.isMeasured = true;
  }
}

function sizeOf(value: Value): number {
  if (Array.isArray(value)) return value.reduce<number>((sum, v) => sum + sizeOf(v), VALUE_BYTES);
  return VALUE_BYTES + (typeof value === 'string' ? value.length : 0);
}
