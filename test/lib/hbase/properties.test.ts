import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FrameSplitter, MAX_FRAME_BYTES } from '../../../lib/hbase/rpc/frames';
import { type Region, regionIndexOf, toChain } from '../../../lib/hbase/regions';
import { responseFrame } from '../../support/mock-hbase';
import { int32 } from '../../support/mock-server';

const RUNS = { seed: 20_240_611, numRuns: 500 };

// Few byte values, so that keys are often equal or prefixes of one another.
const key = fc
  .array(fc.constantFrom(0x00, 0x0a, 0x7f, 0x80, 0xff), { maxLength: 3 })
  .map((bytes) => Buffer.from(bytes).toString('hex'));
const chain = fc.uniqueArray(key.filter(Boolean), { maxLength: 20 }).map((splits): Region[] => {
  const keys = ['', ...splits.toSorted(compareBytes), ''];
  return keys
    .slice(1)
    .map((endKey, i) => ({ name: '', encodedName: `r${i}`, startKey: keys[i]!, endKey }));
});

function compareBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a, 'hex'), Buffer.from(b, 'hex'));
}

function holds({ startKey, endKey }: Region, row: string): boolean {
  return compareBytes(startKey, row) <= 0 && (endKey === '' || compareBytes(row, endKey) < 0);
}

function shuffled<T>(items: T[], draw: fc.GeneratorValue): T[] {
  return draw(fc.shuffledSubarray, items, { minLength: items.length }) as T[];
}

describe(`regions, seed ${RUNS.seed}`, () => {
  test('a whole chain is accepted in any order, and sorted', () => {
    const property = fc.property(chain, fc.gen(), (regions, draw) => {
      expect(toChain(shuffled(regions, draw))).toEqual(regions);
    });
    fc.assert(property, RUNS);
  });

  test('a missing region is a hole at its first row', () => {
    const property = fc.property(chain, fc.nat(), fc.gen(), (regions, pick, draw) => {
      const gone = regions[pick % regions.length]!;
      const rest = shuffled(regions, draw).filter(({ startKey }) => startKey !== gone.startKey);
      const place = gone.startKey ? `row 0x${gone.startKey}` : 'the first row';
      const { startKey, endKey } = gone;
      const inconsistency = `hbase:meta has a hole at ${place}`;
      const hole = { name: '', encodedName: '', startKey, endKey, inconsistency };
      expect(toChain(rest)).toEqual(regions.map((region) => (region === gone ? hole : region)));
    });
    fc.assert(property, RUNS);
  });

  test('any further region is an overlap', () => {
    const property = fc.property(chain, key, key, fc.gen(), (regions, startKey, endKey, draw) => {
      fc.pre(endKey === '' || compareBytes(startKey, endKey) < 0);
      const all = shuffled(
        [...regions, { name: '', encodedName: 'extra', startKey, endKey }],
        draw,
      );
      const marked = toChain(all);
      const apart = (r: Region) =>
        (r.endKey !== '' && r.endKey <= startKey) || (endKey !== '' && r.startKey >= endKey);
      expect(marked.filter((r) => !r.inconsistency)).toEqual(regions.filter(apart));
      expect(marked.flatMap((r) => r.inconsistency ?? [])).toEqual([
        expect.stringContaining('overlap'),
      ]);
      expect(['', ...marked.map((r) => r.endKey)]).toEqual([...marked.map((r) => r.startKey), '']);
    });
    fc.assert(property, RUNS);
  });

  test('regionIndexOf agrees with a search by bytes', () => {
    const property = fc.property(chain, key, (regions, anyRow) => {
      for (const row of [anyRow, ...regions.map(({ startKey }) => startKey)]) {
        expect(regionIndexOf(regions, row)).toBe(regions.findIndex((region) => holds(region, row)));
      }
    });
    fc.assert(property, RUNS);
  });
});

describe(`frames, seed ${RUNS.seed}`, () => {
  test('under any chunking, each comes whole as soon as its last byte does', () => {
    const texts = fc.array(fc.string({ maxLength: 200, size: 'max' }), { maxLength: 8 });
    const sizes = fc.array(fc.oneof(fc.nat(5), fc.nat(400)), { maxLength: 100, size: 'max' });
    const property = fc.property(texts, sizes, (ids, chunkSizes) => {
      const frames = ids.map((clusterId, i) => responseFrame(i, 'GetClusterId', { clusterId }));
      const stream = Buffer.concat(frames);
      const ends = frames.map((_, i) => Buffer.concat(frames.slice(0, i + 1)).length);
      const splitter = new FrameSplitter('server');
      const received = [];
      let offset = 0;
      for (const size of [...chunkSizes, stream.length]) {
        received.push(...splitter.push(stream.subarray(offset, (offset += size))));
        expect(received.length).toBe(ends.filter((end) => end <= offset).length);
      }
      const decoded = received.map((frame) => [
        frame.next('ResponseHeader').callId,
        frame.next('GetClusterIdResponse').clusterId,
      ]);
      expect(decoded).toEqual([...ids.entries()]);
    });
    fc.assert(property, RUNS);
  });

  test.each([0, -1, MAX_FRAME_BYTES + 1])('a length of %i is refused at once', (length) => {
    expect(() => new FrameSplitter('server').push(int32(length))).toThrow(
      `a frame of ${length} bytes`,
    );
  });
});
