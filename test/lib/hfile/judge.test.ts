import { expect, test } from 'vitest';
import { blocksOf, dataBlocksOf } from '../../support/hfile-blocks';
import { put, rowPrefix } from '../../support/hfile-cells';
import { useJudge } from '../../support/hfile-judge';
import { writeHFile } from '../../support/hfile-memory';

const hbase = useJudge();
const cells = Array.from({ length: 400 }, (_, n) => put(rowPrefix(n)));

async function reportOn(damage: (file: Buffer) => void) {
  const file = await writeHFile(cells, { bloom: { type: 'ROW' }, blockBytes: 1024 });
  damage(file);
  return hbase.read(file);
}

test('the judge notices a wrong checksum', async () => {
  const report = await reportOn((file) => (file[dataBlocksOf(file)[1]!.payloadEnd]! ^= 1));
  expect(report.checksumFailures).toBeGreaterThan(0);
});

test('the judge notices a wrong link to the previous block', async () => {
  const report = await reportOn((file) => {
    for (const { offset } of dataBlocksOf(file).slice(2)) file.writeBigInt64BE(0n, offset + 16);
  });
  expect(report.backwards.length).toBeLessThan(cells.length);
});

test('the judge notices a Bloom filter that hides rows', async () => {
  const report = await reportOn((file) =>
    blocksOf(file)
      .find(({ magic }) => magic === 'BLMFBLK2')!
      .payload.fill(0),
  );
  expect(report.missed[0]).toMatch(/^Bloom filter/);
});
