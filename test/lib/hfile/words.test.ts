import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../../lib/bytes/byte-writer';
import { writeKey } from '../../../lib/hfile/format/keys';
import { LastKey } from '../../../lib/hfile/write/last-key';
import { RawCell } from '../../../lib/hfile/format/raw-cell';
import { copyWords, countEqual, wordsOf } from '../../../lib/bytes/words';
import { cell, RUNS } from '../../support/hfile-arbitraries';
import { compareCells } from '../../support/hfile-cells';

const MANY = { ...RUNS, numRuns: 5 * RUNS.numRuns };
const bytes = fc.uint8Array({ maxLength: 600, size: 'max' }).map((array) => Buffer.from(array));

test('a copy of any length changes exactly its range', () => {
  fc.assert(
    fc.property(bytes, fc.nat(5), (from, at) => {
      const to = Buffer.alloc(at + from.length + 4, 0xaa);
      copyWords(wordsOf(from), 0, from.length, wordsOf(to), at);
      expect(to).toEqual(Buffer.concat([Buffer.alloc(at, 0xaa), from, Buffer.alloc(4, 0xaa)]));
    }),
    RUNS,
  );
});

test('equal bytes are counted up to the first that differs, whichever bit does', () => {
  fc.assert(
    fc.property(bytes, fc.nat(700), fc.nat(7), (a, at, bit) => {
      const b = Buffer.from(a);
      b[at] ^= 1 << bit;
      expect(countEqual(wordsOf(a), 0, wordsOf(b), 0, a.length)).toBe(Math.min(at, a.length));
    }),
    MANY,
  );
});

test('the last key tells order, row and family as a comparison of whole cells does', () => {
  const family = fc.constantFrom('f', 'f', 'f', 'g', 'ff').map((name) => Buffer.from(name));
  const anyCell = fc.tuple(cell, family).map(([made, name]) => ({ ...made, family: name }));
  fc.assert(
    fc.property(fc.array(anyCell, { minLength: 2 }), (cells) => {
      const [last, raw] = [new LastKey(), new RawCell()];
      for (const [i, next] of cells.entries()) {
        raw.setKey(writeKey(new ByteWriter(), next));
        last.face(raw);
        const previous = cells[i - 1];
        if (previous) {
          expect(last.isSameRow).toBe(previous.row.equals(next.row));
          expect(last.hasFamilyOf(raw)).toBe(previous.family.equals(next.family));
        }
        if (previous?.family.equals(next.family)) {
          expect(Math.sign(last.compareTo(raw))).toBe(Math.sign(compareCells(previous, next)));
        }
        last.become(raw);
        expect(last.key.view()).toEqual(raw.copyKey());
      }
    }),
    MANY,
  );
});
