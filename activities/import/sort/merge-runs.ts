import { mergeSortedRows } from '../../../lib/cells/merge-rows';
import { sizeOf } from '../../../lib/lists';
import { count } from '../../../lib/text';
import type { ImportContext } from '../../common/context';
import type { ImportOutcome, ImportTask, WriteTask } from '../../journal';
import { dictionaryOf } from './hfile-output';
import { writeRun, type RowSource } from './runs';

/** hbase.mergeRuns: merges some runs into one, so that a task that writes has fewer to read. */
export function mergeRuns(
  context: ImportContext,
  { runs }: Extract<ImportTask, { kind: 'mergeRuns' }>,
): Promise<ImportOutcome> {
  context.report(`Merging ${count(runs.length, 'run')}`);
  const extents = runs.map(({ path, sizeBytes }) => ({ path, offset: 0, length: sizeBytes }));
  const rows = rowsOfRuns(context, { extents, startKey: '', endKey: '' });
  return writeRun(context, sizeOf(runs), rows);
}

/** The rows that some parts of runs have in a range of keys, in order. */
export function rowsOfRuns(
  { cluster, signal, journal, rules }: ImportContext,
  { extents, startKey, endKey }: Pick<WriteTask, 'extents' | 'startKey' | 'endKey'>,
): RowSource {
  return (sink) => {
    const runs = extents.map(({ path, offset, length }) =>
      cluster.fs.stream(journal.locate(path), offset, length, signal),
    );
    const range = { startRow: Buffer.from(startKey, 'hex'), endRow: Buffer.from(endKey, 'hex') };
    return mergeSortedRows(runs, range, dictionaryOf(rules), sink);
  };
}
