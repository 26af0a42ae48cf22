// What holds for each of Parquet, ORC and Avro.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { wordsOf } from '../../../../lib/bytes/words';
import { BulkLoadError } from '../../../../lib/errors';
import { sum } from '../../../../lib/lists';
import { inputOf, openRecords, readRows, rowsOf } from '../../../support/records';
import { convertTsv, type ConvertOptions } from '../../../support/warehouse';
import { expectRefused, expectRows, NAME, useFiles, type TableSpec } from '../written';

const SEED = 14;
const FORMATS = ['parquet', 'orc', 'avro'] as const;
const COLUMNAR = ['parquet', 'orc'] as const;
const GROUPS = {
  parquet: { row_group_size: 13 },
  orc: { batch_size: 13, stripe_size: 1 },
  avro: { sync_interval: 1500, codec: 'deflate' },
};

const spec = (format: TableSpec['format'], table: string): TableSpec => ({
  format,
  table: format === 'avro' ? `avro_${table}` : table,
  rows: 150,
  options: GROUPS[format],
});
const files = useFiles(
  Object.fromEntries([
    ...FORMATS.flatMap((format) => [
      [format, spec(format, 'scalars')],
      [`nested ${format}`, spec(format, 'nested')],
    ]),
    ...COLUMNAR.flatMap((format) => [
      [`large ${format}`, { format, table: 'distinct', rows: 30_000, isJudged: false }],
      [`swelling ${format}`, { format, table: 'swelling', rows: 4100, isJudged: false }],
    ]),
  ]),
);

const open = async (bytes: Buffer) => (await openRecords(inputOf(NAME, bytes)))!;

async function converted(rows: unknown[][], options: ConvertOptions): Promise<Buffer> {
  const dir = await mkdtemp(path.join(tmpdir(), 'convert-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const [tsv, out] = [path.join(dir, 'in'), path.join(dir, 'out')];
  await writeFile(tsv, rows.map((row) => `${row.join('\t')}\n`).join(''));
  await convertTsv(tsv, out, options);
  return readFile(out);
}

/** `fetched` has the length of each request. */
function watched(bytes: Buffer) {
  const [input, fetched] = [inputOf(NAME, bytes), [] as number[]];
  const stream = (offset: number, length: number) => {
    fetched.push(length);
    return input.stream(offset, length);
  };
  return { input: { ...input, stream }, fetched };
}

async function* recordsIn(bytes: Buffer, wanted?: number[]) {
  const slice = await (await open(bytes)).reader.openSlice({ from: 0, start: 0 }, wanted);
  for await (const batch of slice.batches(0)) while (batch.next()) yield batch.record;
}

describe.each(FORMATS)('%s', (format) => {
  test(`every record is read once, however the file is divided (seed ${SEED})`, async () => {
    const { bytes, rows } = files[`nested ${format}`];
    const { reader } = await open(bytes);
    expect((await reader.divide(bytes.length / 20)).length).toBeGreaterThan(3);
    const sliceBytes = fc.integer({ min: 200, max: bytes.length + 1 });
    const wanted = fc.subarray([...rows[0].keys()], { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(
        sliceBytes,
        wanted,
        fc.integer({ min: 50, max: 5000 }),
        async (sliceBytes, wanted, chunkBytes) => {
          const read = await readRows(inputOf(NAME, bytes, chunkBytes), { sliceBytes, wanted });
          expectRows(
            read,
            rows.map((row) => wanted.map((index) => row[index])),
          );
        },
      ),
      { seed: SEED, numRuns: 25 },
    );
  });

  test('a slice finds where the one before it ends, from any offset', async () => {
    const { bytes, rows } = files[format];
    const { reader } = await open(bytes);
    const [top] = await reader.divide(1);
    // Around the start of each of Avro's blocks, where a marker ends.
    const marked = bytes.indexOf(bytes.subarray(-16), top + 16) + 16;
    const cuts = [top, bytes.length - 1, ...[-17, -16, -1, 0, 1].map((by) => marked + by)];
    for (const cut of cuts) {
      const slices = [
        await reader.openSlice({ from: 0, to: cut, start: 0 }, [0]),
        await reader.openSlice({ from: cut }, [0]),
      ];
      const ids = [];
      for (const slice of slices) {
        for await (const batch of slice.batches(0))
          while (batch.next()) ids.push(batch.record.value(0));
      }
      expect(ids).toEqual(rows.map(([id]) => id));
      expect([slices[1].start, slices[0].lines + slices[1].lines]).toEqual([
        slices[0].end,
        rows.length,
      ]);
    }
  });

  test.each(['', 'nested '])(
    '%srecords are kept whole, in a form that reads again',
    async (kind) => {
      const { bytes, rows } = files[`${kind}${format}`];
      const { reader, fields } = await open(bytes);
      const { name, preamble, afterRecord } = await reader.describeRejects();
      const isKept = (line: number) => line % 7 < 2;
      const parts = [preamble];
      for await (const record of recordsIn(bytes, [0])) {
        if (isKept(record.line)) parts.push(await record.raw()(), afterRecord);
      }
      const kept = inputOf(name, Buffer.concat(parts));
      expect((await openRecords(kept))!.fields).toEqual(fields);
      expectRows(
        await readRows(kept),
        rows.filter((_, line) => isKept(line)),
      );
    },
  );

  test('strings and binary values can be copied as bytes', async () => {
    const { bytes, rows } = files[format];
    const indexes = [...(await open(bytes)).fields.entries()]
      .filter(([, { type }]) => type.kind === 'string' || type.kind === 'binary')
      .map(([index]) => index);
    const to = Buffer.alloc(1000);
    const copies = [];
    for await (const record of recordsIn(bytes, indexes)) {
      const copy = (index: number) => {
        const length = record.bytesLength!(index);
        if (length < 0) return null;
        expect(record.copyBytes!(index, { bytes: to, words: wordsOf(to) }, 3)).toBe(3 + length);
        return to.toString('latin1', 3, 3 + length);
      };
      copies.push(indexes.map(copy));
    }
    expectRows(
      copies,
      rows.map((row) => indexes.map((index) => row[index])),
    );
  });

  test('a --format that the bytes contradict is refused', async () => {
    const { bytes } = files[format];
    for (const other of FORMATS.filter((other) => other !== format)) {
      await expectRefused(bytes, new RegExp(`^it is not ${other}$`, 'i'), { format: other });
    }
    for (const other of ['tsv', 'csv', 'hive', 'jsonl']) {
      await expectRefused(bytes, new RegExp(`^it is an? ${format} file`, 'i'), { format: other });
    }
    await expectRefused(Buffer.from('k\tv\n'), /^it is not/, { format });
    await expectRefused(gzipSync(bytes), new RegExp(`inside its gzip it is an? ${format}`, 'i'));
  });

  test('the options for text are refused', async () => {
    const options = { recordSeparator: '###' };
    await expectRefused(files[format].bytes, /has no use for --record-separator$/, options);
  });

  test("a file system's errors are not blamed on the file", async () => {
    const input = inputOf(NAME, files[format].bytes);
    const errors = [
      new BulkLoadError('Unavailable', { subject: 'hdfs', reason: 'down' }),
      new TypeError('bug'),
    ];
    for (const error of errors) {
      let failedCall = 0;
      for (let isDone = false; !isDone; failedCall++) {
        let calls = 0;
        const stream = (offset: number, length: number) => {
          if (calls++ === failedCall) throw error;
          return input.stream(offset, length);
        };
        const outcome = await readRows({ ...input, stream }, { wanted: [0] }).catch(
          (thrown) => thrown,
        );
        isDone = calls <= failedCall;
        if (!isDone) expect(outcome).toBe(error);
      }
      expect(failedCall).toBeGreaterThan(2);
    }
  });

  test('converted TSV has its rows', async () => {
    const rows = Array.from({ length: 50 }, (_, i) => [`"k${i}"`, 2n ** 62n + BigInt(i), i / 2]);
    const schema = { k: 'string', n: 'int64', x: 'double' } as const;
    const bytes = await converted(rows, { format, schema, rowGroupRows: 10 });
    expectRows(await readRows(inputOf(NAME, bytes), { sliceBytes: 100 }), rows);
  });
});

describe.each(COLUMNAR)('%s', (format) => {
  test('only the wanted columns are fetched', async () => {
    const { input, fetched } = watched(files[`large ${format}`].bytes);
    const file = (await openRecords(input))!;
    await file.reader.fields!();
    fetched.length = 0;
    let rows = 0;
    for await (const row of rowsOf(file, { wanted: [1] })) rows += row.length;
    expect(rows).toBe(30_000);
    expect(sum(fetched, Number)).toBeLessThan(input.sizeBytes / 5);
  });

  test('a large group is fetched bit by bit', async () => {
    const rows = Array.from({ length: 20_000 }, (_, i) => [String(i).padEnd(1000, '.')]);
    const bytes = await converted(rows, { format, schema: { k: 'string' }, compression: 'none' });
    const { input, fetched } = watched(bytes);
    const file = (await openRecords(input))!;
    expect(await file.reader.divide(1)).toEqual([]);
    const read = [];
    for await (const row of rowsOf(file)) {
      if (read.push(row) === 100) expect(sum(fetched, Number)).toBeLessThan(bytes.length / 4);
    }
    expectRows(read, rows);
  });

  test(`a slice exceeds its size only if it is one group (seed ${SEED})`, async () => {
    const { bytes } = files[format];
    const { reader } = await open(bytes);
    const groups = await reader.divide(1);
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: bytes.length }), async (sliceBytes) => {
        const cuts = await reader.divide(sliceBytes);
        for (const [i, from] of cuts.entries()) {
          const to = cuts[i + 1] ?? bytes.length;
          const own = groups.filter((offset) => offset >= from && offset < to);
          if (to - from > sliceBytes) expect(own).toHaveLength(1);
          // Nor is it cut sooner than it must be.
          const nextEnd = groups.find((offset) => offset > to) ?? bytes.length;
          if (to < bytes.length) expect(nextEnd - from).toBeGreaterThan(sliceBytes);
        }
      }),
      { seed: SEED, numRuns: 50 },
    );
  });

  test('a record is named by its number in the file', async () => {
    const { reader } = await open(files[format].bytes);
    const slice = await reader.openSlice({ from: (await reader.divide(1))[1] }, [0]);
    const names = [];
    for await (const batch of slice.batches(0))
      while (batch.next()) names.push(slice.describeRecord());
    expect([names[0], names.at(-1)]).toEqual(['record 27', 'record 150']);
  });

  test('rows that suddenly grow are read in smaller batches', async () => {
    const read = [];
    for await (const [id, list] of rowsOf(await open(files[`swelling ${format}`].bytes))) {
      if (read.push([id, (list as unknown[]).length]) === 2100) break;
    }
    expectRows(
      read,
      Array.from({ length: 2100 }, (_, i) => [BigInt(i), i < 2040 ? 0 : 4200]),
    );
  });
});
