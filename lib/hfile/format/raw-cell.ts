import type { ByteWriter } from '../../bytes/byte-writer';
import { EMPTY } from '../../bytes/bytes';
import { wordsOf, type Memory } from '../../bytes/words';
import { BulkLoadError } from '../../errors';
import { corrupt, type Place } from '../file-errors';
import type { Cell, Tag } from '../types';
import { ByteReader } from './byte-reader';
import { compareKeysAt, describeKey, parseKey, printableKey } from './keys';

const NO_WORDS = wordsOf(EMPTY);

/** A cell as positions in buffers. One instance is pointed at cell after cell. */
export class RawCell {
  key = EMPTY;
  keyWords = NO_WORDS;
  keyStart = 0;
  keyLength = 0;
  value = EMPTY;
  valueWords = NO_WORDS;
  valueStart = 0;
  valueLength = 0;
  /** For each tag: two bytes of length, then that many, of which the first is the type. */
  tags = EMPTY;
  tagsStart = 0;
  tagsLength = 0;
  sequenceId = 0n;

  /** Points at a key that is all that the writer holds. */
  setKey({ bytes, words, length }: ByteWriter): void {
    this.key = bytes;
    this.keyWords = words;
    this.keyLength = length;
  }

  setValueIn({ bytes, words }: Memory): void {
    this.value = bytes;
    this.valueWords = words;
  }

  copyKey(): Buffer {
    return Buffer.from(this.key.subarray(this.keyStart, this.keyStart + this.keyLength));
  }

  compareTo(other: RawCell): number {
    const { key, keyStart, keyLength } = other;
    return compareKeysAt(this.key, this.keyStart, this.keyLength, key, keyStart, keyLength);
  }

  /** A cell that stays valid when this one moves on. Its value shares the block's memory. */
  toCell(place: Place): Cell {
    const { row, family, qualifier, timestamp, type } = parseKey(this.copyKey());
    const value = this.value.subarray(this.valueStart, this.valueStart + this.valueLength);
    const tags = this.tagsLength === 0 ? [] : this.parseTags(place);
    return { row, family, qualifier, timestamp, type, value, tags, sequenceId: this.sequenceId };
  }

  parseTags(place: Place): Tag[] {
    const bytes = Buffer.from(this.tags.subarray(this.tagsStart, this.tagsStart + this.tagsLength));
    const input = new ByteReader(bytes, place);
    const tags: Tag[] = [];
    while (input.remaining > 0) {
      const length = input.uint16();
      tags.push({ type: input.uint8(), value: input.slice(length - 1) });
    }
    return tags;
  }
}

/** Checks that a file's cell may follow `previous`, if there is one, and makes it the previous. */
export function advanceInOrder(previous: ByteWriter, cell: RawCell, place: Place): void {
  const { key, keyStart, keyLength } = cell;
  const { bytes, length } = previous;
  if (length > 0 && compareKeysAt(bytes, 0, length, key, keyStart, keyLength) > 0) {
    throw corrupt(place, outOfOrder(place.name, previous.view(), cell).reason);
  }
  previous.clear().rawWords(cell.keyWords, keyStart, keyLength);
}

export function describeFamilies(first: Buffer, second: Buffer): string {
  return `an HFile holds one family, but its cells have "${printableKey(first)}" and "${printableKey(second)}"`;
}

export function outOfOrder(subject: string, previousKey: Buffer, cell: RawCell): BulkLoadError {
  const [previous, next] = [previousKey, cell.copyKey()].map((key) => describeKey(parseKey(key)));
  return new BulkLoadError('CellsOutOfOrder', {
    subject,
    reason: `the cell ${next} follows ${previous} but sorts before it`,
    remedy:
      'Sort cells by row and qualifier as unsigned bytes, then newest first, then deletes first.',
  });
}
