import { expect, test } from 'vitest';
import { dataBlocksOf } from '../../support/hfile-blocks';
import { put, rowPrefix, sampleCells } from '../../support/hfile-cells';
import { BLOOMS } from '../../support/hfile-formats';
import { useJudge } from '../../support/hfile-judge';
import { openHFile, writeHFile } from '../../support/hfile-memory';

const hbase = useJudge();

test('meta blocks, file-info and the time range survive a cut', async () => {
  const cells = sampleCells();
  const metaBlocks = { first: 'one', second: 'two'.repeat(1000) };
  const fileInfo = { custom: 'c0ffee', MOB_FILE_REFS: '00', COMPACTION_EVENT_KEY: '' };
  const file = await hbase.write(cells, {
    compression: 'GZ',
    blockBytes: 1024,
    metaBlocks,
    fileInfo,
  });
  const parent = (await openHFile(file)).info;
  expect(parent.metaBlockNames).toEqual(['first', 'second']);
  const pieces = await hbase.expectCut(file, cells, [100, 101].map(rowPrefix), {
    metaBlockNames: parent.metaBlockNames,
  });
  for (const { report, bytes } of pieces) {
    const { fileInfo } = (await openHFile(bytes)).info;
    expect(report.metaBlocks).toEqual(metaBlocks);
    expect(fileInfo.get('custom')).toEqual(Buffer.from('c0ffee', 'hex'));
    expect(fileInfo.get('MOB_FILE_REFS')).toEqual(Buffer.of(0));
    expect(fileInfo.has('COMPACTION_EVENT_KEY')).toBe(false);
  }
  expect((await openHFile(pieces[0]!.bytes)).info.timeRange).toEqual(parent.timeRange);
});

test('our file-info says what that of HBase says', async () => {
  const cells = sampleCells({ tags: true });
  const ours = (await openHFile(await writeHFile(cells, { bloom: BLOOMS[1], encoding: 'DIFF' })))
    .info;
  const theirs = (
    await openHFile(await hbase.write(cells, { bloomType: 'ROWCOL', encoding: 'DIFF' }))
  ).info;
  const optional = /CREATE_TIME|BIGGEST_CELL|HISTORICAL|INDEX_BLOCK_ENCODING/;
  const entries = [...theirs.fileInfo].filter(([name]) => !optional.test(name));
  expect(entries.length).toBeGreaterThan(8);
  expect(entries.map(([name]) => [name, ours.fileInfo.get(name)])).toEqual(entries);
});

test.each([
  [1, 131_072],
  [2, 4096],
  [3, 256],
])('HBase finds the middle of our index of %i levels', async (indexLevels, indexBlockBytes) => {
  const cells = Array.from({ length: 2000 }, (_, n) => put(rowPrefix(n)));
  const file = await writeHFile(cells, { blockBytes: 150, indexBlockBytes });
  expect((await openHFile(file)).info.indexLevels).toBe(indexLevels);
  const { middleRow } = await hbase.expectCells(file, cells);
  const middle = cells.findIndex(({ row }) => row.compare(Buffer.from(middleRow!, 'hex')) >= 0);
  const cellsPerBlock = cells.length / dataBlocksOf(file).length;
  expect(Math.abs(middle - 1000)).toBeLessThanOrEqual(cellsPerBlock);
});

test('a piece large enough gets an index of several levels', async () => {
  const cells = Array.from({ length: 400 }, (_, n) =>
    put(Buffer.concat([Buffer.alloc(900, 'x'), rowPrefix(n)])),
  );
  const file = await hbase.write(cells, {
    compression: 'SNAPPY',
    blockBytes: 512,
    indexBlockBytes: 8192,
  });
  expect((await openHFile(file)).info.indexLevels).toBe(3);
  const [, piece] = await hbase.expectCut(file, cells, [cells[20]!.row]);
  expect((await openHFile(piece!.bytes)).info.indexLevels).toBe(2);
});
