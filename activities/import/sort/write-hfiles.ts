import { count } from '../../../lib/text';
import { ImportContext } from '../../common/context';
import type { ImportOutcome, WriteTask } from '../../journal';
import { writeRowsAsHFiles } from './hfile-output';
import { rowsOfRuns } from './merge-runs';

/** Merges one range of keys from all the runs into HFiles, which end at the regions' boundaries. */
export function writeHFiles(context: ImportContext, task: WriteTask): Promise<ImportOutcome> {
  context.report(`Writing HFiles from ${count(task.extents.length, 'run')}`);
  const rows = rowsOfRuns(context, task);
  return writeRowsAsHFiles(context, task.cuts, rows);
}
