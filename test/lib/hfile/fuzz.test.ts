/** Set SEED and RUNS to search further. A hang ends as a timeout. */
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { BulkLoadError, type Cell, HFileReader } from '../../../lib/hfile';
import { mergeHFiles } from '../../../lib/hfile/rewrite/merge';
import { splitHFile } from '../../../lib/hfile/rewrite/split';
import { cellLines, put, rowPrefix, sampleCells, seeded } from '../../support/hfile-cells';
import { mutate } from '../../support/hfile-damage';
import { BLOOMS, CODECS, ENCODINGS } from '../../support/hfile-formats';
import { javaBloom, type JavaFormat, useJudge } from '../../support/hfile-judge';
import {
  MemorySink,
  MemorySource,
  openHFile,
  rangesAt,
  readCells,
  writeHFile,
} from '../../support/hfile-memory';

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 100);
const NAME = 'fuzzed.hfile';
/** The files have some kilobytes, and the largest fixed buffer 4 MiB. */
const MAX_BUFFER_BYTES = 8 * 1024 * 1024;
const RANGES = rangesAt([1, 2, 17].map(rowPrefix));

/** Changes reach the cells of uncompressed files, and the codecs in the others. */
const FORMATS = [
  ...ENCODINGS.map((encoding) => ({ compression: 'NONE' as const, encoding })),
  ...CODECS.slice(1).map((codec, i) => ({ ...codec, encoding: ENCODINGS[i]! })),
].map((format, i) => ({
  name: Object.values(format).join(' '),
  format: {
    ...format,
    ...javaBloom(BLOOMS[i % BLOOMS.length]!),
    blockBytes: 512,
    indexBlockBytes: i % 2 ? 131_072 : 128,
    bloomChunkBytes: 16,
    compressTags: i % 2 === 1,
    sequenceIds: true,
    metaBlocks: { note: 'a meta block' },
  } satisfies JavaFormat,
}));

const hbase = useJudge();
const cells = sampleCells({ rows: 24, tags: true, sequenceIds: true });
const { alloc, allocUnsafe } = Buffer;
let largestBufferBytes = 0;

// A spy would keep every buffer alive.
beforeEach(() => {
  const noted = (size: number) => ((largestBufferBytes = Math.max(largestBufferBytes, size)), size);
  Buffer.alloc = (size, ...rest) => alloc(noted(size), ...rest);
  Buffer.allocUnsafe = (size) => allocUnsafe(noted(size));
});
afterEach(() => void Object.assign(Buffer, { alloc, allocUnsafe }));

/** Undefined if the work is refused in one of the permitted ways. */
async function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    const permitted = ['CorruptHFile', 'NotAnHFile', 'Unsupported'];
    if (!(error instanceof BulkLoadError && permitted.includes(error.code))) throw error;
    expect(error.subject).toBe(NAME);
    expect(error.message).not.toMatch(/\p{Cc}/u);
    if (error.code === 'CorruptHFile') expect(error.reason).toMatch(/at offset \d+:/);
    return undefined;
  }
}

/** Runs everything that takes a file. Each result is absent where the file was refused. */
async function exercise(file: Buffer, sibling: HFileReader) {
  const source = new MemorySource(file, NAME, 997);
  const reader = await unlessRefused(HFileReader.open(source));
  if (!reader) return {};
  const sinks: MemorySink[] = [];
  const written = async (write: (createSink: () => Promise<MemorySink>) => Promise<unknown>) => {
    const start = sinks.length;
    await write(async () => sinks[sinks.push(new MemorySink()) - 1]!);
    return sinks.slice(start).map((sink) => sink.bytes);
  };
  const collect = async () => {
    const found: Cell[] = [];
    for await (const cell of reader.cells()) found.push(cell);
    return found;
  };
  const results = {
    checksums: await unlessRefused(reader.verify()),
    verified: await unlessRefused(reader.verify({ cells: true })),
    read: await unlessRefused(collect()),
    pieces: await unlessRefused(written((create) => splitHFile(reader, RANGES, create))),
    merged: await unlessRefused(
      written((create) => mergeHFiles([reader, sibling], rangesAt([])[0]!, create)),
    ),
  };
  expect(sinks.map(({ state }) => state)).not.toContain('open');
  expect(source.openStreams).toBe(0);
  expect(source.requests.filter((r) => r.offset < 0 || r.offset + r.length > file.length)).toEqual(
    [],
  );
  return results;
}

async function linesIn(files: Buffer[]) {
  return cellLines((await Promise.all(files.map((file) => readCells(file)))).flat());
}

describe.each(FORMATS)(`$name, seed ${SEED}`, ({ format }) => {
  test.each([
    ['a damaged file is refused, or gives its true cells', false],
    ['a file with repaired checksums is refused, or is consistent', true],
  ])('%s', { timeout: 600 * RUNS }, async (_, repair) => {
    const sound = await hbase.write(cells, format);
    const extra = put(rowPrefix(9));
    const sibling = await openHFile(await writeHFile([extra]), 'sibling');
    const random = seeded(SEED * 1000 + FORMATS.findIndex((other) => other.format === format));
    let refusals = 0;

    async function check(file: Buffer) {
      largestBufferBytes = 0;
      const { verified, read, pieces, merged } = await exercise(file, sibling);
      expect(largestBufferBytes).toBeLessThan(MAX_BUFFER_BYTES);
      if (verified) expect([read, pieces, merged]).not.toContain(undefined);
      else refusals++;
      // With its checksums repaired, a changed cell is a cell like any other.
      const truth = repair ? verified && read : cells;
      if (!truth) return;
      if (read) expect(cellLines(read)).toEqual(cellLines(truth));
      if (pieces) expect(await linesIn(pieces)).toEqual(cellLines(truth));
      if (merged) expect(await linesIn(merged)).toHaveLength(truth.length + 1);
    }

    await check(sound);
    expect(refusals).toBe(0);
    for (let run = 0; run < RUNS; run++) {
      await check(mutate(sound, random, repair)).catch((cause) => {
        throw new Error(`SEED=${SEED}, run ${run}: ${cause}`, { cause });
      });
    }
    expect(refusals).toBeGreaterThan(RUNS / 4);
  });
});
