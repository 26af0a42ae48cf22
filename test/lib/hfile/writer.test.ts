import { expect, test } from 'vitest';
import { type Cell, HFileWriter, type HFileWriterOptions } from '../../../lib/hfile';
import { cellLines, put } from '../../support/hfile-cells';
import { MemorySink, openHFile, readCells, writeHFile } from '../../support/hfile-memory';

const cell = (row: string, fields: Partial<Cell> = {}) =>
  put(Buffer.from(row, 'latin1'), { timestamp: 5n, ...fields });

test.each([
  ['row', cell('a\x80'), cell('a\x7f'), 'a\\x7F/cf:q/5/Put follows a\\x80/cf:q/5/Put'],
  [
    'qualifier',
    cell('a'),
    cell('a', { qualifier: Buffer.from('p') }),
    'a/cf:p/5/Put follows a/cf:q/5/Put',
  ],
  ['timestamp', cell('a'), cell('a', { timestamp: 6n }), 'a/cf:q/6/Put follows a/cf:q/5/Put'],
  ['type', cell('a'), cell('a', { type: 'Delete' }), 'a/cf:q/5/Delete follows a/cf:q/5/Put'],
])('a cell out of order by %s is refused, naming both keys', async (_, first, second, keys) => {
  // Blocks of one byte put the two cells on either side of a block boundary.
  for (const blockBytes of [1, 65_536]) {
    await expect(writeHFile([first, second], { name: 'out', blockBytes })).rejects.toMatchObject({
      code: 'CellsOutOfOrder',
      subject: 'out',
      reason: expect.stringContaining(keys),
      retryable: false,
    });
  }
});

test.each([
  ['an earlier row', cell('a'), /sorts before/],
  ['an empty row', cell(''), /needs a row/],
  ['a row too long', cell('c'.repeat(32_768)), /needs a row/],
  ['another family', cell('c', { family: Buffer.from('other') }), /"cf" and "other"/],
  ['a qualifier on a family delete', cell('c', { type: 'DeleteFamily' }), /no qualifier/],
  ['a negative timestamp', cell('c', { timestamp: -1n }), /timestamp -1/],
  [
    'tags too long',
    cell('c', { tags: [{ type: 1, value: Buffer.alloc(32_765) }] }),
    /tags of over/,
  ],
])('the writer goes on after refusing a cell with %s', async (_, refused, message) => {
  const sink = new MemorySink();
  const writer = new HFileWriter(sink);
  writer.append(cell('b'));
  expect(() => writer.append(refused)).toThrow(message);
  writer.append(cell('c'));
  expect(await writer.close()).toMatchObject({ cellCount: 2, sizeBytes: sink.bytes.length });
  expect(cellLines(await readCells(sink.bytes))).toEqual(cellLines([cell('b'), cell('c')]));
});

test.each([
  [{ compression: 'LZO' }, /LZO is not supported/],
  [{ blockBytes: 0 }, /blockBytes must be/],
  [{ bloom: { type: 'ROWPREFIX_FIXED_LENGTH' } }, /prefixLength must be/],
  [{ fileInfo: new Map([['TIMERANGE', Buffer.alloc(16)]]) }, /set by the writer/],
])('the options %o are refused', (options, message) => {
  expect(() => new HFileWriter(new MemorySink(), options as HFileWriterOptions)).toThrow(message);
});

test.each([
  ['Put', 5n],
  ['Delete', 5n],
  ['DeleteFamilyVersion', 5n],
  ['DeleteColumn', 0n],
  ['DeleteFamily', 0n],
] as const)('the time range of a %s starts at %s, the earliest it affects', async (type, min) => {
  const { info } = await openHFile(
    await writeHFile([cell('a', { type, qualifier: Buffer.alloc(0) })]),
  );
  expect(info.timeRange).toEqual({ min, max: 5n });
});

test('a failing sink is aborted, and its error reaches the caller', async () => {
  const sink = new MemorySink();
  const failure = new Error('disk full');
  sink.write = () => Promise.reject(failure);
  const writer = new HFileWriter(sink);
  writer.append(cell('a'));
  await expect(writer.close()).rejects.toBe(failure);
  expect(sink.state).toBe('aborted');
});
