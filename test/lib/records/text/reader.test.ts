import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CELL_OVERHEAD_BYTES } from '../../../../lib/cells/fragment';
import { RECORD_ROOM } from '../../../../lib/cells/sort-buffer';
import { FieldMapping } from '../../../../lib/mapping/field-mapping';
import { loadReader, MAX_FIELDS, MAX_RECORD_BYTES, readHead } from '../../../../lib/records';
import { inputOf } from '../../../support/records';

async function open(input, options = {}) {
  const { layout, framing } = (await readHead(input, options, new FieldMapping({})))!;
  const reader = (await loadReader(layout.format))!.open({ ...input, ...framing, layout });
  return { reader, top: framing.preambleBytes };
}

test('the slices of TSV meet, and hold every row that is not blank', async () => {
  const lines = fc.array(fc.constantFrom('a\tb', 'c', '', ' ', '"\t"'), { size: 'medium' });
  const size = fc.integer({ min: 1, max: 60 });
  await fc.assert(
    fc.asyncProperty(lines, size, size, size, async (rest, chunkBytes, sliceBytes, leastBytes) => {
      const rows = ['first', ...rest];
      const input = inputOf('in', `id\tx\r\n${rows.join('\r\n')}\n`, chunkBytes);
      const { reader, top } = await open(input, { header: true });
      const cuts = await reader.divide(sliceBytes);
      const read = [];
      let [end, lineCount] = [top, 0];
      for (const [i, from] of [top, ...cuts].entries()) {
        const slice = await reader.openSlice({ from, to: cuts[i], start: i ? undefined : top });
        for await (const batch of slice.batches(leastBytes)) {
          while (batch.next()) read.push(String(batch.record.raw()));
        }
        expect(slice.start).toBe(end);
        [end, lineCount] = [slice.end, lineCount + slice.lines];
      }
      expect(read).toEqual(rows.filter((row) => row.trim()));
      expect([end, lineCount]).toEqual([input.sizeBytes, rows.length]);
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('a packed file is one slice, and its rejects begin as it does, in UTF-8', async () => {
  const input = inputOf('/in/a.csv.gz', gzipSync(Buffer.from('id,é\n1,x\n2,y\n', 'latin1')));
  const { reader } = await open(input, { header: true, encoding: 'windows-1252' });
  const { name, preamble } = await reader.describeRejects();
  expect([await reader.divide(4), name, String(preamble)]).toEqual([[], 'a.csv', '\ufeffid,é\n']);
});

test('a row above the limit is fatal, and has its line', async () => {
  const input = inputOf('in.csv', `a,b\n\n"${'x'.repeat(MAX_RECORD_BYTES + 9)}`, 1 << 20);
  const slice = await (await open(input)).reader.openSlice({ from: 0, start: 0 });
  let fatal;
  for await (const batch of slice.batches(0)) {
    while (!fatal && batch.next()) if (batch.record.isFatal) fatal = batch.record;
    if (fatal) break;
  }
  expect(fatal.line).toBe(2);
  expect(fatal.problem).toMatch(/^it is longer than .*, or has a quote that is never closed$/);
});

test('a sort buffer has room for the largest record', () => {
  const largest = MAX_RECORD_BYTES + MAX_FIELDS * CELL_OVERHEAD_BYTES;
  expect(RECORD_ROOM.sizeBytes).toBeGreaterThanOrEqual(largest);
});
