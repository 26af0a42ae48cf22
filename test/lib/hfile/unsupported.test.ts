import { expect, test } from 'vitest';
import { blocksOf } from '../../support/hfile-blocks';
import { put } from '../../support/hfile-cells';
import { withBlock, withTrailer } from '../../support/hfile-damage';
import { openHFile, writeHFile } from '../../support/hfile-memory';

const sound = () => writeHFile([put('a')], { encoding: 'FAST_DIFF' });

async function expectUnsupported(file: Buffer, reason: string, remedy: string) {
  await expect(openHFile(file, 'given')).rejects.toMatchObject({
    code: 'Unsupported',
    retryable: false,
    subject: 'given',
    reason: expect.stringContaining(reason),
    remedy: expect.stringContaining(remedy),
  });
}

/** In such a file no block can be read, so the trailer alone has to tell. */
async function unreadable(fields: object) {
  const file = await sound();
  for (const { payload } of blocksOf(file)) payload.fill(0xa5);
  return withTrailer(file, fields);
}

test.each([
  ['LZO', 0],
  ['BZIP2', 5],
  ['LZMA', 7],
  ['BROTLI', 8],
  ['codec number 9', 9],
])('%s is refused at open', async (codec, codecId) => {
  const remedy = "NONE, GZ, SNAPPY, LZ4 or ZSTD, or load it with HBase's own completebulkload";
  await expectUnsupported(await unreadable({ codecId }), `compressed with ${codec}`, remedy);
});

test('an encrypted file is refused at open', async () => {
  const file = await unreadable({ encryptionKey: Buffer.alloc(60, 7) });
  await expectUnsupported(file, 'encrypted', 'without encryption');
});

test('another order of cells is refused at open, with its name made printable', async () => {
  const file = await unreadable({ comparator: 'My\x1bComparator' });
  await expectUnsupported(file, 'My\\x1BComparator', 'default comparator');
});

test('an unknown encoding is refused at open, with its name made printable', async () => {
  const file = await sound();
  const fileInfo = blocksOf(file).find(({ magic }) => magic === 'FILEINF2')!;
  const changed = withBlock(file, fileInfo, (bytes) => bytes.write('\n', bytes.indexOf('_DIFF')));
  await expectUnsupported(changed, 'FAST\\x0ADIFF', 'ROW_INDEX_V1');
});

test('a later version is refused at open', async () => {
  const file = await sound();
  file[file.length - 1] = 4;
  await expectUnsupported(file, 'version 4.3', 'hfile.format.version');
});
