import fc from 'fast-check';
import type { HFileWriterOptions } from '../../lib/hfile';
import { compareCells, put } from './hfile-cells';
import { BLOOMS, CODECS, ENCODINGS } from './hfile-formats';

/** fast-check prints the seed, and the smallest input it could find, when a property fails. */
export const RUNS = {
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? 100),
};

/** From few byte values, so that rows often repeat or are prefixes of each other. */
const name = (minLength: number) =>
  fc
    .array(fc.constantFrom(0, 1, 0x61, 0x7f, 0x80, 0xff), { minLength, maxLength: 3 })
    .map((bytes) => Buffer.from(bytes));
const bytes = (maxLength: number) =>
  fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array));
const row = name(1);
export const splitRows = fc.array(row, { maxLength: 5 }).map((rows) => rows.sort(Buffer.compare));
export const range = fc.record({ startRow: name(0), endRow: name(0) });

export const cell = fc
  .record({
    row,
    qualifier: name(0),
    timestamp: fc.oneof(fc.bigInt(0n, 3n), fc.bigInt(0n, 2n ** 63n - 1n)),
    type: fc.constantFrom('Put', 'Delete', 'DeleteColumn', 'DeleteFamily', 'DeleteFamilyVersion'),
    value: fc.oneof(name(0), bytes(200)),
    tags: fc.array(fc.record({ type: fc.nat(255), value: name(0) }), { maxLength: 2 }),
  })
  .map(({ qualifier, ...fields }) =>
    put(fields.row, {
      ...fields,
      qualifier: fields.type.startsWith('DeleteFamily') ? Buffer.alloc(0) : qualifier,
    }),
  );
export const sortedCells = (maxLength: number) =>
  fc.array(cell, { maxLength, size: 'max' }).map((cells) => cells.sort(compareCells));

export const format: fc.Arbitrary<HFileWriterOptions> = fc
  .record({
    codec: fc.constantFrom(...CODECS),
    encoding: fc.constantFrom(...ENCODINGS),
    bloom: fc.constantFrom(undefined, ...BLOOMS),
    compressTags: fc.boolean(),
    blockBytes: fc.constantFrom(1, 150, 600, 65_536),
    indexBlockBytes: fc.constantFrom(1, 200, 131_072),
  })
  .map(({ codec, ...rest }) => ({ ...codec, ...rest }));
