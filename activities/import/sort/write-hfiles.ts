import { count } from '../../../lib/text';
import type { ImportContext } from '../../common/context';
import type { ImportOutcome, WriteTask } from '../../journal';
import { writeRowsAsHFiles } from './hfile-output';
import { rowsOfRuns } from './merge-runs';

/** hbase.writeHFiles: merges a range of keys from all runs into HFiles, cut at region starts. */
export function writeHFiles(context: ImportContext, task: WriteTask): Promise<ImportOutcome> {
  context.report(`Writing HFiles from ${count(task.extents.length, 'run')}`);
  const rows = rowsOfRuns(context, task);
  return writeRowsAsHFiles(context, task.cuts, rows);
}
