import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Cell } from '../../../lib/hfile';
import { format as anyFormat, RUNS, sortedCells, splitRows } from '../../support/hfile-arbitraries';
import { blocksOf, dataBlocksOf, firstRowsOfBlocks } from '../../support/hfile-blocks';
import { cellLines, compareCells, rowPrefix, sampleCells, within } from '../../support/hfile-cells';
import { BLOOMS, codecName, CODECS, ENCODINGS } from '../../support/hfile-formats';
import { javaBloom, type JavaFormat, useJudge } from '../../support/hfile-judge';
import {
  cutHFile,
  mergeInMemory,
  openHFile,
  rangesAt,
  readCells,
  writeHFile,
} from '../../support/hfile-memory';

const hbase = useJudge();

async function expectReadAndCut(cells: Cell[], format: JavaFormat) {
  const file = await hbase.write(cells, format);
  expect(cellLines(await readCells(file))).toEqual(cellLines(cells));
  const verified = await (await openHFile(file)).verify({ cells: true });
  expect(verified).toEqual({ blocks: blocksOf(file).length, cells: cells.length });
  const rowAt = (share: number) => cells[Math.floor(cells.length * share)]!.row;
  await hbase.expectCut(file, cells, [0.01, 0.15, 0.8].map(rowAt), format);
  return (await openHFile(file)).info;
}

describe.each(CODECS.map((codec, i) => ({ codec, i, name: codecName(codec) })))(
  '$name',
  ({ codec, i }) => {
    describe.each(ENCODINGS)('with %s', (encoding) => {
      const variant = i + ENCODINGS.indexOf(encoding);
      const bloom = BLOOMS[variant % BLOOMS.length]!;
      const format = {
        ...codec,
        encoding,
        blockBytes: 1024,
        indexBlockBytes: 512,
        tags: variant % 2 === 0,
      };
      const cells = sampleCells({
        seed: variant,
        rows: 200,
        tags: format.tags,
        wideRowCells: 150,
        largeValueBytes: 5000,
      });
      const javaFormat = { ...format, ...javaBloom(bloom), bloomChunkBytes: 128 };

      test('we read what HBase wrote, and HBase reads our pieces of it', async () => {
        const file = await hbase.write(cells, javaFormat);
        expect(cellLines(await readCells(file))).toEqual(cellLines(cells));
        const { info } = await openHFile(file);
        expect(info).toMatchObject({
          ...codec,
          encoding,
          hasTags: format.tags,
          cellCount: cells.length,
        });
        expect(info.bloom).toMatchObject(bloom);
        expect(info.indexLevels).toBeGreaterThan(1);

        const blockStart = (await firstRowsOfBlocks(file))[5]!;
        const rows = [66, 67, 120, 121, 133, 300].map(rowPrefix);
        const noCells = Buffer.concat([rowPrefix(120), Buffer.of(255, 255, 255, 255, 255)]);
        const pieces = await hbase.expectCut(
          file,
          cells,
          [Buffer.from('a'), blockStart, noCells, ...rows],
          codec,
        );
        for (const { report } of pieces) expect(report.bloomType).toBe(bloom.type);
        const last = pieces.at(-1)!;
        await hbase.expectCut(last.bytes, last.cells, [rowPrefix(170)], codec);
      });

      test('HBase reads what we wrote', async () => {
        const report = await hbase.expectCells(
          await writeHFile(cells, { ...format, bloom }),
          cells,
          codec,
        );
        expect(report).toMatchObject({
          cellCount: cells.length,
          bloomType: bloom.type,
          isBulkLoadResult: true,
        });
      });

      test('HBase reads our merge of its files', async () => {
        const rare = (cell: Cell) => cell.timestamp < 300n;
        const large = await hbase.write(
          cells.filter((cell) => !rare(cell)),
          javaFormat,
        );
        const small = await hbase.write(cells.filter(rare), {
          compression: 'GZ',
          encoding: 'PREFIX',
        });
        const merged = (await mergeInMemory([small, large]))!;
        await hbase.expectCells(merged, cells, codec);
        expect((await openHFile(merged)).info).toMatchObject({ ...codec, encoding, bloom });
      });
    });

    test('a cell larger than the codec buffer of a server', async () => {
      const cells = sampleCells({ rows: 6, largeValueBytes: 1_200_000 });
      await expectReadAndCut(cells, codec);
      await hbase.expectCells(await writeHFile(cells, codec), cells, codec);
    });

    test('a file without cells', async () => {
      await hbase.expectCells(await writeHFile([], { ...codec, bloom: BLOOMS[1] }), [], codec);
      const file = await hbase.write([], codec);
      expect((await openHFile(file)).info).toMatchObject({ ...codec, cellCount: 0 });
      expect(await cutHFile(file, rangesAt(['m']))).toEqual([undefined, undefined]);
    });
  },
);

describe.each(ENCODINGS)('%s', (encoding) => {
  test('with sequence ids', async () => {
    const cells = sampleCells({ tags: true, sequenceIds: true });
    const info = await expectReadAndCut(cells, { encoding, sequenceIds: true, blockBytes: 2048 });
    expect(info.hasSequenceIds).toBe(true);
  });

  test('with compressed tags', async () => {
    const cells = sampleCells({ rows: 800, tags: true });
    const format = { encoding, compressTags: true, blockBytes: 32_768 };
    expect((await expectReadAndCut(cells, format)).hasCompressedTags).toBe(encoding !== 'NONE');
    await hbase.expectCells(await writeHFile(cells, format), cells);
  });

  test('in version 2', async () => {
    const format = {
      version: 2,
      encoding,
      compression: 'GZ',
      tags: false,
      blockBytes: 1024,
    } as const;
    expect(await expectReadAndCut(sampleCells(), format)).toMatchObject({
      majorVersion: 2,
      minorVersion: 3,
    });
  });
});

test.each([
  ['CRC32', 16_384],
  ['CRC32C', 512],
  ['CRC32C', 33],
  ['NONE', 16_384],
] as const)('checksum %s over %i bytes', async (checksum, bytesPerChecksum) => {
  const info = await expectReadAndCut(sampleCells(), {
    checksum,
    bytesPerChecksum,
    blockBytes: 2048,
  });
  expect(info.checksum).toBe(checksum);
});

test.each(['NONE', 'PREFIX', 'FAST_DIFF', 'ROW_INDEX_V1'] as const)(
  'our %s blocks are those of HBase, byte for byte',
  async (encoding) => {
    const cells = sampleCells({ tags: true, rows: 150 });
    const format = { encoding, compressTags: true, blockBytes: 1 << 20 };
    const [ours] = dataBlocksOf(await writeHFile(cells, format));
    const [theirs] = dataBlocksOf(await hbase.write(cells, format));
    expect(ours!.payload.toString('hex')).toBe(theirs!.payload.toString('hex'));
  },
);

test('HBase reads a merge of many files in mixed formats', async () => {
  const parts = Array.from({ length: 30 }, (_, seed) =>
    sampleCells({ seed, rows: 20, tags: seed % 2 === 0 }),
  );
  const files = await Promise.all(
    parts.map((cells, i) =>
      writeHFile(cells, { ...CODECS[i % 6], encoding: ENCODINGS[i % 5], tags: i % 2 === 0 }),
    ),
  );
  const smallestFirst = [...parts.keys()].sort(
    (a, b) => files[a]!.length - files[b]!.length || b - a,
  );
  const range = { startRow: rowPrefix(3), endRow: rowPrefix(17) };
  const expected = within(
    smallestFirst.flatMap((i) => parts[i]!),
    range,
  ).sort(compareCells);
  const merged = (await mergeInMemory(files, range))!;
  await hbase.expectCells(merged, expected, (await openHFile(merged)).info);
});

test('HBase reads random files of ours, and random cuts of its own', () =>
  fc.assert(
    fc.asyncProperty(sortedCells(80), anyFormat, splitRows, async (cells, format, rows) => {
      // The rows have up to three bytes, so some are shorter than this prefix and some longer.
      const bloom = format.bloom && { ...format.bloom, prefixLength: 2 };
      await hbase.expectCells(await writeHFile(cells, { ...format, bloom }), cells, format);
      const file = await hbase.write(cells, {
        ...format,
        ...(bloom && javaBloom(bloom)),
        bloomChunkBytes: 4,
      });
      await hbase.expectCut(file, cells, rows, format);
    }),
    // Shrinking through the JVM would outlast the timeout, which prints no seed.
    { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 5), endOnFailure: true },
  ));
