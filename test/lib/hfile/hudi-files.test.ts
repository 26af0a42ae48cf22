/** Files that HBase 2.4 wrote for Apache Hudi. They are kept beside the repository, not in it. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { blocksOf, firstRowsOfBlocks } from '../../support/hfile-blocks';
import { cellLines } from '../../support/hfile-cells';
import { useJudge } from '../../support/hfile-judge';
import { openHFile, readCells } from '../../support/hfile-memory';

const FOLDER = path.join(__dirname, '../../../../shared/hfiles');
const present = existsSync(FOLDER);
const names = present ? readdirSync(FOLDER).filter((name) => name.endsWith('.hfile')) : [];

/** A name states the codec and the number of rows, and how often each row repeats if it does. */
function statedBy(name: string) {
  const [, compression, rows = 0, repeats = 0] = /_(GZ|NONE)_(\d+)(?:_(\d+))?/.exec(name) ?? [];
  return { ...(compression && { compression }), cellCount: +rows * (1 + +repeats) };
}

describe.skipIf(!present)('the HFiles of Apache Hudi in ../shared/hfiles', () => {
  const hbase = useJudge();

  test('are there', () => {
    expect(names).not.toEqual([]);
  });

  test.each(names)('%s is read and cut', async (name) => {
    const file = readFileSync(path.join(FOLDER, name));
    const reader = await openHFile(file, name);
    const cells = await readCells(file);
    const stated = statedBy(name);
    expect(reader.info).toMatchObject(stated);
    expect(cells).toHaveLength(stated.cellCount);
    // The file without cells names a comparator of Hudi's own, which HBase cannot load.
    if (cells.length > 0) expect(cellLines(cells)).toEqual(await hbase.scan(file));
    expect(await reader.verify({ cells: true })).toEqual({
      blocks: blocksOf(file).length,
      cells: cells.length,
    });

    const blockStarts = await firstRowsOfBlocks(file);
    const rows = [
      Buffer.from('a'),
      ...[0.01, 0.011, 0.02].map((share) => cells[Math.floor(cells.length * share)]?.row),
      blockStarts.at(-1),
      Buffer.from('z'),
    ].filter((row) => row !== undefined);
    const pieces = await hbase.expectCut(file, cells, rows);
    expect(pieces.flatMap((piece) => piece.cells)).toHaveLength(stated.cellCount);
  });
});
