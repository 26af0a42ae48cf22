import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guessRecordStart } from '../../../../lib/records/text/record-start';
import { open } from '../../../../lib/records/text/reader';
import { scannerOver } from '../../../../lib/records/text/syntax-scanner';
import { checkChain, sizeOfSlices, sliceFiles } from '../../../../activities/import/sort/slices';

const CSV = { format: 'csv', separator: 0x2c } as const;

const value = fc.array(fc.constantFrom('k,v\n', '\n', ',', '""', '""\n'), {
  maxLength: 40,
  size: 'max',
});
const text = fc
  .array(value, { minLength: 1, maxLength: 12 })
  .map((values) => Buffer.from(values.map((parts, i) => `${i},"${parts.join('')}"\n`).join('')));

function read(bytes: Buffer, { number, from, to = Infinity, start }) {
  // The worst guess: that no line break is inside quotes.
  start ??= from + guessRecordStart({ ...CSV, format: 'tsv' }, 2, bytes.subarray(from), true)!;
  const scanner = scannerOver(CSV, bytes.subarray(start), true);
  const records = [];
  let isBad = false;
  while (!isBad && start + scanner.offset <= to && scanner.next()) {
    records.push(String(scanner.raw()));
    isBad = scanner.problem !== undefined;
  }
  return { number, start, end: start + scanner.offset, records, isBad };
}

test('however the guesses go, sorting again ends with every record read once', async () => {
  let repeated = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(text, { minLength: 1, maxLength: 4 }),
      fc.integer({ min: 5, max: 900 }),
      async (texts, sliceBytes) => {
        const files = texts.map(({ length }) => ({ sizeBytes: length, preambleBytes: 0 }));
        const tasks = await sliceFiles(files, sliceBytes, open);
        const run = (task) => {
          const slices = task.map((slice) => read(texts[slice.number], slice));
          return { slices, stop: slices.some((slice) => slice.isBad) ? {} : undefined };
        };

        const readings = tasks.map(run);
        for (let rounds = 0; checkChain(readings).proven.length < tasks.length; rounds++) {
          expect(rounds).toBeLessThan(tasks.length);
          for (const { place, start } of checkChain(readings).wrong) {
            readings[place] = run([{ ...tasks[place][0], start }]);
            repeated++;
          }
        }

        expect(readings.flatMap(({ slices }) => slices.flatMap((slice) => slice.records))).toEqual(
          texts.flatMap((bytes) => read(bytes, { start: 0 }).records),
        );
        expect(sizeOfSlices(tasks.flat())).toBe(Buffer.concat(texts).length);
      },
    ),
    { seed: 6, numRuns: 300 },
  );
  expect(repeated).toBeGreaterThan(100);
});
