// The files in samples/ hold a row or two, written by pyarrow (ORC, Parquet), Hive (RCFile),
// openpyxl, xlwt, lzop and xz. The other formats are written as the tests run.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Head } from '../../../../lib/records/text/head';
import { put } from '../../../support/hfile-cells';
import { writeHFile } from '../../../support/hfile-memory';
import { type JavaProcess, startJava } from '../../../support/java-process';
import { inputOf, readRows } from '../../../support/records';

const SHORT = 'a\t1\n';
/** Longer than the top that is read, also when compressed, and than a buffer of Hadoop's. */
const LONG = Array.from({ length: 40_000 }, (_, i) => `k${i}\t${(i * 7919) % 10007}\n`).join('');

let java: JavaProcess;
beforeAll(async () => void (java = await startJava('BinarySamples')), 600_000);
afterAll(() => java?.close());

const readTop = (contents: Buffer) =>
  Head.read(inputOf('000000_0', contents), contents.subarray(0, 64 * 1024));

async function expectNamed(contents: Buffer, name: string) {
  await expect(readTop(contents)).rejects.toThrow(new RegExp(`000000_0: it is [^,]*${name}`));
  await expect(readTop(gzipSync(contents))).rejects.toThrow(
    new RegExp(`inside its gzip it is [^,]*${name}`),
  );
}

test.each([
  ['sequence', 'SequenceFile'],
  ['avro', 'Avro'],
  ['zip', 'zip archive'],
  ['tar', 'tar archive'],
  ['lz4-frame', 'with LZ4'],
  ['snappy-frame', 'with Snappy'],
  ['snappy-java', 'with Snappy'],
])("the output of Java's %s writer is refused as %s", async (writer, name) => {
  for (const text of [SHORT, LONG]) {
    await expectNamed(Buffer.from(await java.call<string>(writer, { text }), 'hex'), name);
  }
});

test.each([
  ['bzip2', 'bzip2'],
  ['zstd', 'Zstandard'],
  ['deflate', "Hadoop's deflate"],
  ['snappy', "Hadoop's Snappy"],
  ['lz4', "Hadoop's LZ4"],
])("the output of Java's %s writer is read, but not inside gzip", async (writer, name) => {
  for (const text of ['', SHORT, LONG]) {
    const packed = Buffer.from(await java.call<string>(writer, { text }), 'hex');
    const rows = await readRows(inputOf('000000_0', packed));
    expect(rows.map((row) => `${(row as string[]).join('\t')}\n`).join('')).toBe(text);
    if (text)
      await expect(readTop(gzipSync(packed))).rejects.toThrow(`gzip it is compressed with ${name}`);
  }
});

test.each([
  ['rows.orc', 'ORC'],
  ['rows.parquet', 'Parquet'],
  ['rows.rc', 'RCFile'],
  ['rows.xlsx', 'an Excel workbook'],
  ['rows.xls', 'old Excel'],
  ['rows.lzo', 'LZO'],
  ['rows.xz', 'xz'],
])('%s under another name is refused as %s', async (sample, name) => {
  await expectNamed(await readFile(path.join(__dirname, 'samples', sample)), name);
});

test.each([{}, { encoding: 'FAST_DIFF', compression: 'GZ' }] as const)(
  'an HFile with %j is refused',
  async (options) => expectNamed(await writeHFile([put('a')], options), 'HFile'),
);

test('gzip is undone only once', async () => {
  await expect(readTop(gzipSync(gzipSync(SHORT)))).rejects.toThrow('Unpack it once');
});

test('rows that begin like a format are text, whatever bytes their values hold', async () => {
  const magics = 'ORC SEQ SEQ\x06 RCF\x01 PAR1 Obj\x01 BZh BZh91AY&SY PK DATABLK* x^ x\x9c'.split(
    ' ',
  );
  const numericKeys = ['\0\0\0\x01\0\0\0\x02', '\0\0\0\x09\0\0\0\x0b', '\0\0\0\0\0\0\0\x01'];
  for (const key of [...magics, ...numericKeys]) {
    const rows = fc.tuple(
      fc.constantFrom('\t', '\x01', ','),
      fc.uint8Array({ maxLength: 40 }),
      fc.constantFrom('\n', '\tPAR1', '\tORC'),
    );
    for (const [separator, value, end] of fc.sample(rows, { seed: 2, numRuns: 20 })) {
      const text = `${key}${separator}first${separator}${Buffer.from(value).toString('latin1')}${end}`;
      const top = await readTop(Buffer.from(text, 'latin1'));
      const [first] = await top.records({ format: 'tsv', separator: 0x2c }, 0, 1, 1);
      expect(first.fields[0].toString('latin1').slice(0, key.length)).toBe(key);
    }
  }
});
