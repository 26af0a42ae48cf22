import { mergeSortedRows } from '../../../lib/cells/merge-rows';
import {
  Journal,
  type ImportOutcome,
  type ImportRules,
  type ImportTask,
  type WriteTask,
} from '../../journal';
import { sizeOf } from '../../../lib/lists';
import type { StepContext } from '../../common/cluster';
import { Throttle } from '../../../lib/throttle';
import { count } from '../../../lib/text';
import { dictionaryOf, writeRowsAsHFiles } from './hfile-output';
import type { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { writeRun, type RowSource } from './runs';
import { Sort } from './sort';

/** A task with all that it needs. Plain, so that it can go to another thread. */
export interface Job {
  journalDir: string;
  rules: ImportRules;
  task: ImportTask;
  maxBytesPerSecond?: number;
}

/** Does a task's work on this thread. Whatever it writes has a name that no other attempt uses. */
export function perform(
  step: StepContext,
  job: Job,
  mapper?: MapperRunner,
): Promise<ImportOutcome> {
  const { cluster, signal } = step;
  const { rules, task } = job;
  const context = { ...step, throttle: Throttle.at(job.maxBytesPerSecond) };
  const journal = new Journal(cluster.hdfs, job.journalDir, signal);
  if (task.kind === 'sort') return new Sort(context, journal, rules, mapper).run(task);

  const merged =
    (extents: WriteTask['extents'], startKey = '', endKey = ''): RowSource =>
    (sink) => {
      const runs = extents.map(({ path, offset, length }) =>
        cluster.hdfs.stream(journal.locate(path), offset, length, signal),
      );
      const range = { startRow: Buffer.from(startKey, 'hex'), endRow: Buffer.from(endKey, 'hex') };
      return mergeSortedRows(runs, range, dictionaryOf(rules), sink);
    };
  if (task.kind === 'write') {
    context.report(`Writing HFiles from ${count(task.extents.length, 'run')}`);
    return writeRowsAsHFiles(
      context,
      journal,
      rules,
      task.cuts,
      merged(task.extents, task.startKey, task.endKey),
    );
  }
  context.report(`Merging ${count(task.runs.length, 'run')}`);
  const extents = task.runs.map(({ path, sizeBytes }) => ({ path, offset: 0, length: sizeBytes }));
  return writeRun(context, journal, sizeOf(task.runs), merged(extents));
}
