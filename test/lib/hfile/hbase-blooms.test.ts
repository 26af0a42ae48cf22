import { describe, expect, test } from 'vitest';
import { put, rowPrefix, within } from '../../support/hfile-cells';
import { BLOOMS } from '../../support/hfile-formats';
import { javaBloom, useJudge } from '../../support/hfile-judge';
import { cutHFile, openHFile, writeHFile } from '../../support/hfile-memory';

const hbase = useJudge();

describe.each(BLOOMS)('the $type Bloom filter', (bloom) => {
  // Rows end in 0 to 3 bytes above 127, where HBase's hash departs from the standard one.
  const row = (n: number) => Buffer.concat([rowPrefix(n), Buffer.alloc(n % 4, 128 + (n % 127))]);
  const cells = Array.from({ length: 1500 }, (_, n) => put(row(3 * n)));
  const absentRows = Array.from({ length: 1500 }, (_, n) => row(3 * n + 1));

  test('that we write rules out absent rows', async () => {
    const report = await hbase.expectCells(await writeHFile(cells, { bloom }), cells, {
      absentRows,
    });
    expect(report.absentRowsPassed).toBeLessThan(0.04 * absentRows.length);
  });

  test('of a piece rules out absent rows, with only the chunks it needs', async () => {
    const file = await hbase.write(cells, {
      ...javaBloom(bloom),
      blockBytes: 512,
      bloomChunkBytes: 128,
    });
    const parent = (await openHFile(file)).info.bloom!;
    // Chunks start at multiples of their capacity: cut on, just before and just after one.
    const chunkStart = ((await openHFile(file)).file.bloom!.index.maxKeys / parent.sizeBytes) * 128;
    const rows = [
      3 * Math.round(chunkStart),
      6 * Math.round(chunkStart) - 1,
      9 * Math.round(chunkStart) + 1,
    ];
    const pieces = await hbase.expectCut(
      file,
      cells,
      rows.map((n) => row(3 * n)),
      { absentRows },
    );
    let chunks = 0;
    for (const { report, bytes } of pieces) {
      expect(report.absentRowsPassed).toBeLessThan(0.02 * absentRows.length);
      chunks += (await openHFile(bytes)).info.bloom!.chunkCount;
    }
    expect(parent.chunkCount).toBeGreaterThan(10);
    expect(chunks).toBeLessThanOrEqual(parent.chunkCount + rows.length);
  });
});

test('a filter that we write in several chunks serves every row', async () => {
  const cells = Array.from({ length: 115_000 }, (_, n) =>
    put(Buffer.of(n >> 16, n >> 8, n), { value: Buffer.alloc(0) }),
  );
  const file = await writeHFile(cells, {
    bloom: BLOOMS[0],
    encoding: 'ROW_INDEX_V1',
    blockBytes: 1024,
  });
  expect((await openHFile(file)).info.bloom).toMatchObject({
    chunkCount: 2,
    keyCount: cells.length,
  });
  const ranges = [{ startRow: cells[108_000]!.row, endRow: cells[111_000]!.row }];
  const [piece] = await cutHFile(file, ranges);
  expect((await openHFile(piece!.bytes)).info.bloom!.chunkCount).toBe(2);
  await hbase.expectCells(piece!.bytes, within(cells, ranges[0]!));
});

test('family deletes are found in their piece, and not claimed by earlier ones', async () => {
  const marker = {
    type: 'DeleteFamily',
    qualifier: Buffer.alloc(0),
    value: Buffer.alloc(0),
  } as const;
  const cells = Array.from({ length: 1200 }, (_, n) =>
    put(rowPrefix(n), n >= 400 && n % 2 ? marker : {}),
  );
  const file = await hbase.write(cells, {
    blockBytes: 512,
    bloomChunkBytes: 128,
    bloomType: 'ROW',
  });
  const pieces = await hbase.expectCut(file, cells, [300, 700, 703, 1000].map(rowPrefix));
  const infos = await Promise.all(pieces.map(async ({ bytes }) => (await openHFile(bytes)).info));
  expect(infos.map((info) => info.hasDeleteFamilyBloom)).toEqual([false, true, true, true, true]);
  expect(infos[0]!.fileInfo.get('DELETE_FAMILY_COUNT')!.readBigInt64BE()).toBe(0n);
});
