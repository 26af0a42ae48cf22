import { describe, expect, test } from 'vitest';
import { HFileReader, type HFileWriterOptions } from '../../../lib/hfile';
import { blocksOf, dataBlocksOf, HEADER_BYTES } from '../../support/hfile-blocks';
import { put, rowPrefix } from '../../support/hfile-cells';
import { withBlock, withTrailer } from '../../support/hfile-damage';
import { codecName, CODECS } from '../../support/hfile-formats';
import {
  cutHFile,
  MemorySource,
  mergeInMemory,
  openHFile,
  rangesAt,
  readCells,
  writeHFile,
} from '../../support/hfile-memory';

const NAME = 'memory.hfile';
const TRAILER_BYTES = 4096;
const cells = Array.from({ length: 100 }, (_, n) => put(rowPrefix(n)));

/** Ten cells to a block. */
const sound = (options?: HFileWriterOptions) =>
  writeHFile(cells, { blockBytes: 360, bloom: { type: 'ROW' }, ...options });
const verify = async (file: Buffer) => (await openHFile(file)).verify({ cells: true });
const cut = (file: Buffer, rows = [5, 95]) => cutHFile(file, rangesAt(rows.map(rowPrefix)));
const blockOf = (file: Buffer, magic: string) => blocksOf(file).find((b) => b.magic === magic)!;

async function expectCorrupt(work: Promise<unknown>, offset: number, reason = '', subject = NAME) {
  await expect(work).rejects.toMatchObject({
    code: 'CorruptHFile',
    retryable: false,
    subject,
    message: expect.stringMatching(`^${subject}: corrupt at offset ${offset}: .*${reason}`),
  });
}

describe('a flipped bit', () => {
  test('is found wherever it is in a block that a cut only copies', async () => {
    const file = await sound({ compression: 'GZ' });
    const { offset, end } = dataBlocksOf(file)[4]!;
    const range = { startRow: rowPrefix(30), endRow: rowPrefix(70) };
    for (let bit = 8 * offset; bit < 8 * end; bit += bit < 8 * (offset + HEADER_BYTES) ? 1 : 7) {
      const copy = Buffer.from(file);
      copy[bit >> 3]! ^= 1 << (bit & 7);
      await expectCorrupt(cutHFile(copy, [range]), offset);
    }
  });

  test('is found in every block by verify', async () => {
    const file = await sound({ indexBlockBytes: 100 });
    for (const { offset, payloadEnd } of blocksOf(file)) {
      const copy = Buffer.from(file);
      copy[payloadEnd - 1]! ^= 1;
      await expectCorrupt(verify(copy), offset);
    }
  });

  test('is found in a Bloom chunk that a cut copies', async () => {
    const file = await sound();
    const { offset, payload } = blockOf(file, 'BLMFBLK2');
    payload[3]! ^= 4;
    await expectCorrupt(cut(file), offset, 'CRC32C mismatch');
  });
});

describe('a short file', () => {
  test('is not an HFile, wherever it ends', async () => {
    const file = await sound();
    for (let length = file.length - 1; length >= 0; length -= length < 50 ? 1 : 37) {
      await expect(openHFile(file.subarray(0, length))).rejects.toMatchObject({
        code: 'NotAnHFile',
        retryable: false,
        message: expect.stringMatching(`^${NAME}: truncated.* ${length} bytes`),
      });
    }
  });

  test('that lost its start is corrupt', async () => {
    const file = await sound();
    await expectCorrupt(openHFile(file.subarray(3000)), file.length - 3000 - TRAILER_BYTES);
  });

  test.each(['stream', 'read'])('is noticed in a %s if it shrinks after opening', async (kind) => {
    const file = await writeHFile([put('a', { value: Buffer.alloc(100_000) })]);
    const source = new MemorySource(file);
    const reader = await HFileReader.open(source);
    Object.assign(
      source,
      { bytes: file.subarray(0, 500) },
      kind === 'read' && { stream: undefined },
    );
    await expectCorrupt(reader.verify(), 500);
    await expectCorrupt(cutHFile(reader, rangesAt([])), 500);
  });
});

describe('an absurd length', () => {
  test.each([
    ['block size', 8],
    ['uncompressed size', 12],
    ['payload size', 29],
    ['key length', HEADER_BYTES],
    ['value length', HEADER_BYTES + 4],
  ])('as a %s is refused', async (_, at) => {
    const file = await sound();
    const block = dataBlocksOf(file)[4]!;
    for (const length of [2 ** 31 - 1, -1]) {
      const damaged = withBlock(file, block, (bytes) => bytes.writeInt32BE(length, at));
      await expectCorrupt(readCells(damaged), block.offset);
      await expectCorrupt(verify(damaged), block.offset);
      // A cut reads the header of every block, and the cells of those that it runs through.
      await expectCorrupt(cut(damaged, at < HEADER_BYTES ? [5, 95] : [45]), block.offset);
      await expectCorrupt(mergeInMemory([damaged]), block.offset, '', 'input-0');
    }
  });

  test.each(CODECS.slice(1).map((codec) => ({ codec, name: codecName(codec) })))(
    'that $name could never produce is refused before decompressing',
    async ({ codec }) => {
      const file = await sound(codec);
      const block = dataBlocksOf(file)[4]!;
      const damaged = withBlock(file, block, (bytes) => bytes.writeInt32BE(2 ** 28, 12));
      await expectCorrupt(readCells(damaged), block.offset, 'cannot expand');
    },
  );

  test.each([
    [{ loadOnOpenOffset: 2 ** 40 }, 'trailer'],
    [{ indexLevels: 2 ** 31 }, 'trailer'],
    [{ cellCount: -1 }, 'trailer'],
    [{ lastDataBlockOffset: 0 }, 'trailer'],
    [{ rootIndexCount: 2 ** 32 - 1 }, 'root index'],
    [{ metaBlockCount: 2 ** 32 - 1 }, 'meta index'],
  ] as const)('in the trailer, %o, is refused at open', async (fields, where) => {
    const file = await sound();
    const root = blockOf(file, 'IDXROOT2');
    const offsets = {
      trailer: file.length - TRAILER_BYTES,
      'root index': root.offset,
      'meta index': root.end,
    };
    await expectCorrupt(openHFile(withTrailer(file, fields)), offsets[where]);
  });
});

describe('with sound checksums', () => {
  test.each([
    ['cells out of order', 'r00045', 'r00001', 'r00001/cf:q.* follows r00044/cf:q'],
    ['a second family', 'r00045\x02cf', 'r00045\x02xy', '"cf" and "xy"'],
  ])('%s is corruption of the file that holds it', async (_, from, to, reason) => {
    const file = await sound();
    const block = dataBlocksOf(file)[4]!;
    const damaged = withBlock(file, block, (bytes) => bytes.write(to, bytes.indexOf(from)));
    const range = { startRow: rowPrefix(35), endRow: rowPrefix(48) };
    await expectCorrupt(verify(damaged), block.offset, reason);
    await expectCorrupt(cutHFile(damaged, [range]), block.offset, reason);
    await expectCorrupt(mergeInMemory([file, damaged]), block.offset, reason, 'input-1');
  });

  test('a cut does not drop a cell that is out of place in a block it rewrites', async () => {
    const file = await sound();
    const block = dataBlocksOf(file)[4]!;
    const damaged = withBlock(file, block, (bytes) =>
      bytes.write('r00099', bytes.indexOf('r00041')),
    );
    await expectCorrupt(cut(damaged, [45]), block.offset, 'sorts before');
  });

  test('verify finds an index key that would hide cells', async () => {
    const file = await sound();
    const shifted = withBlock(file, blockOf(file, 'IDXROOT2'), (bytes) =>
      bytes.write('r00005', bytes.indexOf('r00000')),
    );
    await expectCorrupt(verify(shifted), 0, 'index');
  });

  test('verify finds a wrong number of index levels', async () => {
    const file = await sound({ indexBlockBytes: 100 });
    const damaged = withTrailer(file, { indexLevels: 3 });
    await expectCorrupt((await openHFile(damaged)).verify(), blockOf(file, 'IDXLEAF2').offset);
  });

  test('verify finds a link that would derail a reverse scan', async () => {
    const file = await sound();
    const block = dataBlocksOf(file)[4]!;
    const damaged = withBlock(file, block, (bytes) => bytes.writeBigInt64BE(0n, 16));
    await expectCorrupt((await openHFile(damaged)).verify(), block.offset, 'previous');
  });
});

test('sound files of different families are not merged, and not called corrupt', async () => {
  const other = await writeHFile([put('a', { family: Buffer.from('xy') })]);
  await expect(mergeInMemory([await sound(), other])).rejects.toMatchObject({
    code: 'InvalidInput',
    message: expect.stringMatching(/^input-0: .*"cf".*input-1.*"xy"/),
  });
});
