import { randomUUID } from 'node:crypto';
import type { RowSink } from '../../../lib/cells/fragment';
import { RunWriter, type RunIndex } from '../../../lib/cells/run-writer';
import type { JobContext } from '../../common/context';
import { createSoon } from '../../common/hfile-io';
import type { ImportOutcome, Run } from '../../journal';
import { StoredRunIndex } from '../../journal/import-records';
import { decodeLine, encodeLine } from '../../journal/record-store';
import { indexStepBytes } from '../sizes';

/** Gives a sink sorted rows, and returns how many duplicate cells it dropped. */
export type RowSource = (sink: RowSink) => Promise<number>;

/** @param sizeBytes about how large it will be */
export async function writeRun(
  context: JobContext,
  sizeBytes: number,
  rows: RowSource,
): Promise<ImportOutcome> {
  const path = `import/runs/${randomUUID()}`;
  const sink = createSoon(context, context.journal.locate(path), 0o600);
  try {
    const writer = new RunWriter(sink, indexStepBytes(sizeBytes));
    const duplicates = await rows(writer);
    const index = await writer.finish();
    const line = encodeLine(index);
    await sink.write([line]);
    await sink.close();
    const { maxFragmentBytes } = writer;
    const run = { path, sizeBytes: index.sizeBytes, indexBytes: line.length, maxFragmentBytes };
    return { runs: [run], files: [], duplicates };
  } catch (error) {
    sink.abort();
    throw error;
  }
}

export async function readIndex(
  { cluster, signal, journal }: JobContext,
  run: Run,
): Promise<RunIndex> {
  const path = journal.locate(run.path);
  const line = await cluster.fs.read(path, run.sizeBytes, run.indexBytes, signal);
  return decodeLine(StoredRunIndex, path, line);
}
