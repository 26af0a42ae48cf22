import { countLeading } from '../../bytes/bytes';
import { corrupt, type Place } from '../file-errors';
import { MAGIC } from '../format/block';
import { parseInnerEntries, type IndexEntry } from '../format/index-format';
import { checkKey, compareKeys, compareRow, firstOnRow } from '../format/keys';
import type { RowRange } from '../types';
import { BlockCache } from './block-cache';
import type { OpenFile } from './open-file';

/** Enough for the leaves of a few gigabytes of data, which planning and cutting both need. */
const CACHE_BYTES = 2 * 1024 * 1024;

/** The data blocks that can hold a range's cells. Those strictly between lie inside the range. */
export interface Span {
  first: IndexEntry;
  last: IndexEntry;
}

export function endOf({ last }: Span): number {
  return last.offset + last.sizeBytes;
}

export function checkIndexKeys(entries: readonly IndexEntry[], place: Place): void {
  let previous: Buffer | undefined;
  for (const { key } of entries) {
    checkKey(key, 0, key.length, place);
    if (previous && compareKeys(previous, key) > 0)
      throw corrupt(place, 'index keys are out of order');
    previous = key;
  }
}

/** Finds data blocks by row, reading only the index blocks on the way. One serves one task. */
export class IndexReader {
  private readonly cache: BlockCache<IndexEntry[]>;

  constructor(
    private readonly file: OpenFile,
    cacheBytes = CACHE_BYTES,
  ) {
    this.cache = new BlockCache(cacheBytes);
  }

  /** Undefined if the range plainly has no cells. */
  async span(range: RowRange): Promise<Span | undefined> {
    const { lastKey, rootIndex, trailer } = this.file;
    const { startRow, endRow } = range;
    if (!lastKey || compareRow(lastKey, 0, startRow) < 0) return undefined;
    if (endRow.length > 0 && startRow.compare(endRow) >= 0) return undefined;
    const top = select(rootIndex, range);
    let [first, last] = [top[0]!, top.at(-1)!];
    for (let height = trailer.indexLevels - 1; height > 0; height--) {
      first = select(await this.children(first, height), range)[0]!;
      last = select(await this.children(last, height), range).at(-1)!;
    }
    if (first.offset > last.offset) {
      throw corrupt(this.file.placeOf(first), 'the index lists this block out of order');
    }
    return { first, last };
  }

  /** Every block of the range's span, in order. */
  entries(range: RowRange): AsyncGenerator<IndexEntry, void> {
    return this.walk(this.file.rootIndex, this.file.trailer.indexLevels - 1, range);
  }

  private async *walk(
    entries: IndexEntry[],
    height: number,
    range: RowRange,
  ): AsyncGenerator<IndexEntry, void> {
    for (const entry of select(entries, range)) {
      if (height === 0) yield entry;
      else yield* this.walk(await this.children(entry, height), height - 1, range);
    }
  }

  private children(parent: IndexEntry, height: number): Promise<IndexEntry[]> {
    const magic = height === 1 ? MAGIC.leafIndex : MAGIC.intermediateIndex;
    return this.cache.get(parent, magic, async () => {
      const block = await this.file.readBlock(parent, magic);
      const entries = parseInnerEntries(await block.payload(this.file.codec), block.place);
      checkIndexKeys(entries, block.place);
      if (!entries[0]!.key.equals(parent.key)) {
        throw corrupt(block.place, 'the index block does not start with the key its parent gives');
      }
      return entries;
    });
  }
}

/**
 * The entries under which the range's cells can be; never none. The first entry counts as reaching
 * down without limit, so a made-up first key hides no cell.
 */
function select(entries: IndexEntry[], { startRow, endRow }: RowRange): IndexEntry[] {
  const start = firstOnRow(startRow);
  const from = Math.max(0, countLeading(entries, ({ key }) => compareKeys(key, start) <= 0) - 1);
  const to = countLeading(
    entries,
    ({ key }) => endRow.length === 0 || compareRow(key, 0, endRow) < 0,
  );
  return entries.slice(from, Math.max(to, from + 1));
}
