import type { Place } from '../../../lib/hfile/file-errors';
import { parseKey, TYPE_CODES } from '../../../lib/hfile/format/keys';
import type { RawCell } from '../../../lib/hfile/format/raw-cell';
import type { CellKey } from '../../../lib/hfile/types';
import { deletesFamily, deletesOlder } from '../../common/table/sample-cells';

/** HBase's TagType: an ACL, and visibility labels in either of their forms. */
const ACCESS_TAGS = [1, 2, 7];

/**
 * Tells which of a load's cells a healthy table may not show: delete markers and the cells that
 * they delete, which a compaction drops, and cells that only some users may see.
 */
export class HiddenCells {
  /** Of the current row's family, and of its current column. */
  private markers: CellKey[] = [];

  /** To be asked about every cell, in order. */
  includes(key: Buffer, cell: RawCell, place: Place): boolean {
    const isPut = key[key.length - 1] === TYPE_CODES.Put;
    if (!isPut || this.markers.length > 0) {
      const parsed = parseKey(Buffer.from(key));
      this.markers = this.markers.filter((marker) => reaches(marker, parsed));
      const isDeleted = this.markers.some((marker) => deletes(marker, parsed));
      if (!isPut) this.markers.push(parsed);
      if (!isPut || isDeleted) return true;
    }
    return (
      cell.tagsLength > 0 && cell.parseTags(place).some(({ type }) => ACCESS_TAGS.includes(type))
    );
  }
}

/** Whether a marker can still delete this cell or a later one. */
function reaches(marker: CellKey, cell: CellKey): boolean {
  if (!marker.row.equals(cell.row)) return false;
  if (deletesFamily(marker.type)) return true;
  return marker.qualifier.equals(cell.qualifier) && deletes(marker, cell);
}

function deletes({ type, timestamp }: CellKey, cell: CellKey): boolean {
  return deletesOlder(type) ? cell.timestamp <= timestamp : cell.timestamp === timestamp;
}
