import { count } from '../../../lib/text';
import type { StepContext } from '../../common/cluster';
import type { ImportOutcome, ImportRules, Journal, WriteTask } from '../../journal';
import { writeRowsAsHFiles } from './hfile-output';
import { rowsOfRuns } from './merge-runs';

/** Merges one range of keys from all the runs into HFiles, which end at the regions' boundaries. */
export function writeHFiles(
  context: StepContext,
  journal: Journal,
  rules: ImportRules,
  task: WriteTask,
): Promise<ImportOutcome> {
  context.report(`Writing HFiles from ${count(task.extents.length, 'run')}`);
  const rows = rowsOfRuns(context, journal, rules, task);
  return writeRowsAsHFiles(context, journal, rules, task.cuts, rows);
}
