import type { SortBuffer } from '../cells/sort-buffer';
import { MAX_ROW_BYTES } from '../hfile/format/keys';
import type { RecordFields } from '../records';
import { count } from '../text';

/** Part of the one reason for a bad row that is no fault of the row. */
export const NO_SUCH_FAMILY = 'the table has no family';

/** Turns records into fragments. */
export interface RecordEncoder {
  /** Returns why the record is a bad row, in which case nothing was added. */
  encode(record: RecordFields, out: SortBuffer): string | undefined;
}

export function problemInCount(fieldCount: number, most: number, least = most): string | undefined {
  if (fieldCount >= least && fieldCount <= most) return undefined;
  const expected = least === most ? most : `${least} to ${most}`;
  return `it has ${count(fieldCount, 'field')} where ${expected} ${most === 1 ? 'is' : 'are'} expected`;
}

export function problemInRowLength(length: number): string | undefined {
  if (length === 0) return 'its row key is empty';
  if (length <= MAX_ROW_BYTES) return undefined;
  return `its row key has ${length} bytes, and HBase allows ${MAX_ROW_BYTES}`;
}
