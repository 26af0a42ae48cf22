import type { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { Throttle } from '../../../lib/throttle';
import type { StepContext } from '../../common/cluster';
import { Journal, type ImportOutcome, type ImportRules, type ImportTask } from '../../journal';
import { mergeRuns } from './merge-runs';
import { Sort } from './sort';
import { writeHFiles } from './write-hfiles';

/** A task with all that it needs. Plain, so that it can go to another thread. */
export interface ThreadTask {
  journalDir: string;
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
  const { cluster, signal } = step;
  const { rules, task } = work;
  const context = { ...step, throttle: Throttle.at(work.maxBytesPerSecond) };
  const journal = new Journal(cluster.hdfs, work.journalDir, signal);
  if (task.kind === 'sort') return new Sort(context, journal, rules, mapper).run(task);
  return task.kind === 'write'
    ? writeHFiles(context, journal, rules, task)
    : mergeRuns(context, journal, rules, task);
}
