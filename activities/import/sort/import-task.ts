import { NOTHING_LOADED, type TaskInput, type TaskResult } from '../../../contract/activities';
import type { StepContext } from '../../common/cluster';
import { runOnce } from '../../common/run-once';
import type { ImportTask, Journal } from '../../journal';
import type { ThreadPool } from './thread-pool';

/** Runs a task that sorts, merges or writes. */
export async function runImportTask(
  context: StepContext,
  journal: Journal,
  { task: ref, maxBytesPerSecond }: TaskInput,
  threadPool: Pick<ThreadPool, 'run'>,
): Promise<TaskResult> {
  const { importLog, dir: journalDir } = journal;
  const outcome = await runOnce(importLog, ref, async (task: ImportTask) =>
    threadPool.run(context, {
      journalDir,
      rules: await importLog.rules.require(),
      task,
      maxBytesPerSecond,
    }),
  ).catch(async (error: unknown) => {
    // A decided claim takes the rounds away. `partitionKeys` will say how it was decided.
    if (!(await journal.claim.read())) throw error;
  });
  const replan = !outcome || (outcome.failure ?? outcome.reading?.stop) !== undefined;
  return { ...NOTHING_LOADED, advanced: true, refusals: [], replan };
}
