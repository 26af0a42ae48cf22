/** Every call on a source may be a remote request, so their number is part of the contract. */
import { expect, test } from 'vitest';
import { HFileReader } from '../../../lib/hfile';
import { dataBlocksOf } from '../../support/hfile-blocks';
import { put, rowPrefix } from '../../support/hfile-cells';
import { cutHFile, MemorySource, rangesAt, writeHFile } from '../../support/hfile-memory';

const rows = (count: number) => Array.from({ length: count }, (_, n) => put(rowPrefix(n)));
const bloom = { type: 'ROW' } as const;

test.each([
  { name: 'smaller than one read', cells: 10, blockBytes: 1024, indexLevels: 1, reads: 1 },
  { name: 'with a short index', cells: 5000, blockBytes: 1024, indexLevels: 1, reads: 1 },
  { name: 'with a long index', cells: 3000, blockBytes: 1, indexLevels: 1, reads: 2 },
  { name: 'with leaf indexes', cells: 9000, blockBytes: 1, indexLevels: 2, reads: 1 },
])('opening a file $name takes $reads read(s) and no data block', async (shape) => {
  const cells = rows(shape.cells);
  const file = await writeHFile(cells, { bloom, blockBytes: shape.blockBytes });
  for (const { offset, end } of dataBlocksOf(file)) file.fill(0xff, offset, end);
  const source = new MemorySource(file);
  expect((await HFileReader.open(source)).info).toMatchObject({
    indexLevels: shape.indexLevels,
    firstKey: { row: cells[0]!.row },
    lastKey: { row: cells.at(-1)!.row },
  });
  expect(source.requests.map(({ kind }) => kind)).toEqual(Array(shape.reads).fill('read'));
});

test('a cut into many pieces streams the file once', async () => {
  const source = new MemorySource(await writeHFile(rows(20_000), { bloom, blockBytes: 1024 }));
  const reader = await HFileReader.open(source);
  const splitRows = Array.from({ length: 19 }, (_, i) => rowPrefix(1000 * (i + 1)));
  source.requests.length = 0;
  expect((await cutHFile(reader, rangesAt(splitRows))).filter(Boolean)).toHaveLength(20);
  expect(source.requests.filter(({ kind }) => kind === 'stream')).toHaveLength(1);
  expect(source.requests.length).toBeLessThanOrEqual(2);
  expect(source.openStreams).toBe(0);
});

test('a reader that stops early leaves no stream open', async () => {
  const source = new MemorySource(await writeHFile(rows(5000), { blockBytes: 1024 }));
  const cells = (await HFileReader.open(source)).cells()[Symbol.asyncIterator]();
  await cells.next();
  expect(source.openStreams).toBe(1);
  await cells.return!();
  expect(source.openStreams).toBe(0);
});
