import { expect, test } from 'vitest';
import { inputOf, openRecords, readRows, rowsOf } from '../../../support/records';
import { expectRefused, expectRows, NAME, useFiles } from '../written';

const CODECS = [
  'gzip',
  'gzip members',
  'bzip2',
  'bzip2 streams',
  'zstd',
  'zstd frames',
  'deflate',
  'snappy',
  'lz4',
];
/** More than the top that is read, also when compressed, and than a block of bzip2. */
const ROWS = Array.from({ length: 12_000 }, (_, i) => [
  `k${i}`,
  (i ** 3 * 7919).toString(36),
  String(Math.sin(i)),
]);
const TEXT = ROWS.map((row) => `${row.join('\t')}\n`).join('');
const RUN = `k\t${'x'.repeat(3_000_000)}\n`;

const files = useFiles(
  Object.fromEntries([
    ...[...CODECS, 'xz'].map((codec) => [codec, { codec, text: TEXT }]),
    ...CODECS.map((codec) => [`short ${codec}`, { codec, text: 'id;x\nk;1\n' }]),
    ['run', { codec: 'zstd', text: RUN }],
  ]),
);

test.each(CODECS)('%s is known by its contents, and is one slice', async (codec) => {
  const file = (await openRecords(inputOf(NAME, files[codec].bytes, 7001)))!;
  expect(await file.reader.divide(1000)).toEqual([]);
  const rows = [];
  for await (const row of rowsOf(file)) rows.push(row);
  expectRows(rows, ROWS);
});

test.each(CODECS)('%s that was cut short or goes on is damaged', async (codec) => {
  const { bytes } = files[codec];
  await expectRefused(bytes.subarray(0, -3), /data is damaged/);
  await expectRefused(Buffer.concat([bytes, Buffer.from('k\tmore\n')]), /damaged|claims/);
});

test.each([
  ['gzip', 'gz'],
  ['bzip2', 'bz2'],
  ['zstd', 'zst'],
  ['deflate', 'deflate'],
  ['snappy', 'snappy'],
  ['lz4', 'lz4'],
])('the ending before that of %s tells the format', async (codec, ending) => {
  const input = inputOf(`in.csv.${ending}`, files[`short ${codec}`].bytes);
  const options = { header: true };
  expect(await readRows(input, options)).toEqual([['k', '1']]);
  const { reader } = (await openRecords(input, options))!;
  expect(await reader.describeRejects()).toMatchObject({
    name: 'in.csv',
    preamble: Buffer.from('id;x\n'),
  });
});

test('a few bytes of Zstandard may hold megabytes', async () => {
  expectRows(await readRows(inputOf(NAME, files.run.bytes)), [RUN.trim().split('\t')]);
});

test('several files of Zstandard can be read side by side', async () => {
  const read = (codec: string) => readRows(inputOf(NAME, files[codec].bytes, 3000));
  for (const rows of await Promise.all(['zstd', 'zstd frames'].map(read))) expectRows(rows, ROWS);
});

test('a window of Zstandard that would take too much memory is refused by name', async () => {
  const bytes = Buffer.from(files.zstd.bytes);
  // The exponent is in the high five bits of the byte after the magic and the flags.
  bytes[5] = (30 - 10) << 3;
  await expectRefused(bytes, /window is larger than 128 MiB/);
});

test('xz is refused by name', () => expectRefused(files.xz.bytes, /compressed with xz/));

test('a file that is only named like a compressed one is refused', async () => {
  await expect(readRows(inputOf('in.snappy', TEXT))).rejects.toThrow('named like a .snappy file');
});
