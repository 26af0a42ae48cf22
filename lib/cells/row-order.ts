import { endianness } from 'node:os';
import { countEqual, type Memory } from '../bytes/words';
import { compareRows, ROW_AT, ROW_LENGTH_AT } from './fragment';

const INDEX_BITS = 21;
export const MAX_FRAGMENTS = 2 ** INDEX_BITS;
const INDEX_MASK = MAX_FRAGMENTS - 1;
const DIGIT_BYTES = 5;
/** In place of a digit's length, for a row that goes on after it. */
const GOES_ON = DIGIT_BYTES + 1;
const SMALL_GROUP = 8;
const [HIGH, LOW] = endianness() === 'LE' ? [1, 0] : [0, 1];

/**
 * Returns the fragments' offsets in the order of their rows; equal rows keep the order they had.
 *
 * Five bytes of each row, how many of them exist and the fragment's index are packed into 64 bits,
 * which the engine sorts without calling back. Rows that tie are sorted again by their next five.
 */
export function orderByRow({ words }: Memory, offsets: Uint32Array): Uint32Array {
  const sorter = new Sorter(words, offsets);
  sorter.sort();
  return offsets.map((_, place) => sorter.offsetAt(place));
}

class Sorter {
  private readonly keys: BigUint64Array;
  private readonly words: Uint32Array;
  /** From, to and the bytes known to be shared, for each group that is still to sort. */
  private readonly groups: number[] = [];

  constructor(
    private readonly rows: DataView,
    private readonly offsets: Uint32Array,
  ) {
    this.keys = new BigUint64Array(offsets.length);
    this.words = new Uint32Array(this.keys.buffer);
    for (let i = 0; i < offsets.length; i++) this.words[2 * i + LOW] = i;
  }

  offsetAt(place: number): number {
    return this.offsets[this.words[2 * place + LOW]! & INDEX_MASK]!;
  }

  sort(): void {
    const { groups } = this;
    this.addGroup(0, this.offsets.length, 0);
    while (groups.length > 0) {
      const shared = groups.pop()!;
      const to = groups.pop()!;
      const from = groups.pop()!;
      const depth = this.sharedBytes(from, to, shared);
      for (let place = from; place < to; place++) this.pack(place, depth);
      this.keys.subarray(from, to).sort();
      this.addTies(from, to, depth + DIGIT_BYTES);
    }
  }

  private addGroup(from: number, to: number, shared: number): void {
    if (to - from > SMALL_GROUP) this.groups.push(from, to, shared);
    else this.sortByInsertion(from, to);
  }

  private sharedBytes(from: number, to: number, known: number): number {
    const { rows } = this;
    const first = this.offsetAt(from);
    let more = rows.getUint16(first + ROW_LENGTH_AT) - known;
    for (let place = from + 1; place < to && more > 0; place++) {
      const at = this.offsetAt(place);
      const limit = Math.min(more, rows.getUint16(at + ROW_LENGTH_AT) - known);
      more = countEqual(rows, first + ROW_AT + known, rows, at + ROW_AT + known, limit);
    }
    return known + more;
  }

  private pack(place: number, depth: number): void {
    const { rows, words } = this;
    const index = words[2 * place + LOW]! & INDEX_MASK;
    const offset = this.offsets[index]!;
    const at = offset + ROW_AT + depth;
    const left = rows.getUint16(offset + ROW_LENGTH_AT) - depth;
    let high = 0;
    if (left >= 4) high = rows.getInt32(at);
    else for (let i = 0; i < 4; i++) high = (high << 8) | (i < left ? rows.getUint8(at + i) : 0);
    const fifth = left > 4 ? rows.getUint8(at + 4) : 0;
    words[2 * place + HIGH] = high;
    words[2 * place + LOW] = (fifth << 24) | (Math.min(left, GOES_ON) << INDEX_BITS) | index;
  }

  private addTies(from: number, to: number, shared: number): void {
    const { words } = this;
    for (let start = from, end; start < to; start = end) {
      const high = words[2 * start + HIGH];
      const rest = words[2 * start + LOW]! >>> INDEX_BITS;
      for (end = start + 1; end < to; end++) {
        if (words[2 * end + HIGH] !== high || words[2 * end + LOW]! >>> INDEX_BITS !== rest) break;
      }
      if ((rest & 7) === GOES_ON) this.addGroup(start, end, shared);
    }
  }

  private sortByInsertion(from: number, to: number): void {
    const { rows, words } = this;
    for (let next = from + 1; next < to; next++) {
      const word = words[2 * next + LOW]!;
      const at = this.offsetAt(next);
      let place = next;
      for (; place > from && compareRows(rows, this.offsetAt(place - 1), rows, at) > 0; place--) {
        words[2 * place + LOW] = words[2 * (place - 1) + LOW]!;
      }
      words[2 * place + LOW] = word;
    }
  }
}
