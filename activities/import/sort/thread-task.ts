import type { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { Throttle } from '../../../lib/throttle';
import type { StepContext } from '../../common/context';
import { Journal, type ImportOutcome, type ImportRules, type ImportTask } from '../../journal';
import { mergeRuns } from './merge-runs';
import { sortRows } from './sort-rows';
import { writeHFiles } from './write-hfiles';

/** A task with all that it needs. Plain, so that it can go to another thread. */
export interface ThreadTask {
  journalDir: string;
  table: string;
  rules: ImportRules;
  task: ImportTask;
  maxBytesPerSecond?: number;
}

/** Does a task's work on this thread. Whatever it writes has a name that no other attempt uses. */
export function perform(
  step: StepContext,
  work: ThreadTask,
  mapper?: MapperRunner,
): Promise<ImportOutcome> {
  const { table, rules, task } = work;
  const journal = new Journal(step.cluster.fs, work.journalDir, step.signal);
  const context = { ...step, journal, table, rules, throttle: Throttle.at(work.maxBytesPerSecond) };
  if (task.kind === 'sort') return sortRows(context, task, mapper);
  return task.kind === 'write' ? writeHFiles(context, task) : mergeRuns(context, task);
}
