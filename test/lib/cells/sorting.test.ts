import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Dictionary } from '../../../lib/cells/fragment';
import type { Mutation } from '../../../lib/mapping/mapper';
import { MapperEncoder } from '../../../lib/mapping/mapper-encoder';
import { mergeSortedRows } from '../../../lib/cells/merge-rows';
import { extentOf, partition, samplesOf } from '../../../lib/cells/partition';
import { RunWriter } from '../../../lib/cells/run-writer';
import { SortBuffer } from '../../../lib/cells/sort-buffer';
import { StoreWriter } from '../../../lib/cells/store-writer';
import { planMerges } from '../../../activities/import/sort/partitioning';
import { cellLines, compareCells } from '../../support/hfile-cells';
import { MemorySink, MemorySource, readCells } from '../../support/hfile-memory';

const TIMESTAMP = 5;
const FAN_IN = 128;
const dictionary = new Dictionary([], TIMESTAMP);
const buffer = SortBuffer.take(1 << 26);

const bytesOf = (maxLength: number, minLength = 0) =>
  fc
    .array(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), { minLength, maxLength })
    .map((b) => Buffer.from(b));
/** Many share a prefix longer than the sort takes in one step. */
const row = fc
  .tuple(fc.constantFrom('', 'prefi', 'prefix-that-is-long'), bytesOf(7, 1))
  .map(([prefix, rest]) => Buffer.concat([Buffer.from(prefix), rest]));
const mutation = fc
  .record({
    row,
    family: fc.constantFrom('a', 'ab', 'b'),
    qualifier: bytesOf(1),
    timestamp: fc.constantFrom(undefined, 4, TIMESTAMP, 2 ** 40),
    value: fc.option(fc.uint8Array({ maxLength: 200 }), { nil: undefined }),
  })
  .map((m) => ({ ...m, type: m.value ? 'Put' : 'DeleteColumn' }) as Mutation);

async function runOf(mutations: Mutation[], indexBytes: number) {
  buffer.clear();
  const input = { file: '', names: undefined, families: undefined, skipEmpty: false };
  expect(new MapperEncoder(() => mutations, input).encode(undefined, buffer)).toBeUndefined();
  const sink = new MemorySink();
  const writer = new RunWriter(sink, indexBytes);
  const duplicates = await buffer.sortInto(writer, dictionary);
  return { index: await writer.finish(), bytes: sink.bytes, duplicates };
}

/** Sorts each batch into a run, and merges each range of keys into files. */
async function sortAll(
  batches: Mutation[][],
  splitKeys: string[],
  targetBytes: number,
  maxFileBytes = Infinity,
) {
  const runs = [];
  for (const batch of batches) runs.push(await runOf(batch, targetBytes / 4));
  let duplicates = runs.reduce((sum, run) => sum + run.duplicates, 0);
  const sinks: MemorySink[] = [];
  const samples = samplesOf(runs.map((run) => run.index));
  for (const range of partition(samples, splitKeys, targetBytes, 12)) {
    const writer = new StoreWriter({
      dictionary,
      cuts: range.cuts.map((key) => Buffer.from(key, 'hex')),
      maxFileBytes,
      formatOf: () => ({ blockBytes: 256 }),
      create: () => ({ path: '', sink: sinks[sinks.push(new MemorySink()) - 1] }),
    });
    const streams = runs.flatMap(({ index, bytes }) => {
      const extent = extentOf(index, range);
      return extent ? [new MemorySource(bytes, '', 301).stream(extent.offset, extent.length)] : [];
    });
    const [startRow, endRow] = [range.startKey, range.endKey].map((k) => Buffer.from(k, 'hex'));
    duplicates += await mergeSortedRows(streams, { startRow, endRow }, dictionary, writer);
    await writer.finish();
  }
  return { duplicates, files: await Promise.all(sinks.map((sink) => readCells(sink.bytes))) };
}

function lastOfEachKey(mutations: Mutation[]) {
  const cells = mutations.map((m) => ({
    row: Buffer.from(m.row),
    family: Buffer.from(m.family),
    qualifier: Buffer.from(m.qualifier),
    timestamp: BigInt(m.timestamp ?? TIMESTAMP),
    type: m.type ?? 'Put',
    value: Buffer.from(m.value ?? ''),
    tags: [],
    sequenceId: 0n,
  }));
  const keyOf = (cell) => cellLines([{ ...cell, value: Buffer.alloc(0) }])[0];
  return [...new Map(cells.map((cell) => [keyOf(cell), cell])).values()];
}

const linesOf = (cells) => cellLines(cells.toSorted(compareCells)).sort();

test('runs and ranges of any size give each key once, the last in input order', async () => {
  const batches = fc.array(fc.array(mutation, { minLength: 1, maxLength: 120, size: 'max' }), {
    minLength: 1,
    maxLength: 5,
  });
  const splits = fc.uniqueArray(
    row.map((key) => key.toString('hex')),
    { maxLength: 6 },
  );
  await fc.assert(
    fc.asyncProperty(
      batches,
      splits,
      fc.integer({ min: 50, max: 9000 }),
      async (all, keys, target) => {
        const expected = lastOfEachKey(all.flat());

        const { files, duplicates } = await sortAll(all, keys.sort(), target);

        expect(linesOf(files.flat())).toEqual(linesOf(expected));
        expect(duplicates).toBe(all.flat().length - expected.length);
        const regionOf = ({ row }) => keys.filter((key) => key <= row.toString('hex')).length;
        for (const cells of files) expect(regionOf(cells[0])).toBe(regionOf(cells.at(-1)));
      },
    ),
    { seed: 6, numRuns: 150 },
  );
});

test('a row larger than any buffer stays in one file, and files roll between rows', async () => {
  const cell = (row: string, n: number) => ({
    row,
    family: 'a',
    qualifier: `${(n * 7919) % 3000}`,
    value: `${n}`.padEnd(100),
  });
  const batches = [0, 1, 2].map((run) =>
    Array.from({ length: 2000 }, (_, n) => [
      cell('m', 2000 * run + n),
      cell(`${'az'[n % 2]}${n}`, 0),
    ]).flat(),
  );

  const { files } = await sortAll(batches, [], 1e9, 20_000);

  expect(linesOf(files.flat())).toEqual(linesOf(lastOfEachKey(batches.flat())));
  expect(files.length).toBeGreaterThan(8);
  const rows = files.flatMap((cells) => [...new Set(cells.map(({ row }) => String(row)))]);
  expect(rows.length).toBe(2001);
});

test('any number of runs is merged down to the fan-in, in input order', () => {
  fc.assert(
    fc.property(fc.integer({ min: FAN_IN + 1, max: 40_000 }), (count) => {
      const runs = Array.from({ length: count }, (_, i) => ({ path: `${i}`, sizeBytes: 1 }));

      const { tasks, head } = planMerges(runs, FAN_IN);

      const kept = [...tasks.flatMap((task) => task.runs), ...head.laterRuns];
      expect(kept.length === count && kept.every((run, i) => run === runs[i])).toBe(true);
      expect(Math.max(...tasks.map((task) => task.runs.length))).toBeLessThanOrEqual(FAN_IN);
      expect(tasks.length + head.laterRuns.length).toBeLessThanOrEqual(
        Math.max(FAN_IN, Math.ceil(count / FAN_IN)),
      );
    }),
    { seed: 6, numRuns: 40, examples: [[FAN_IN + 1], [FAN_IN ** 2]] },
  );
});
