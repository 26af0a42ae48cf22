import type { ImportTask, Journal } from '../../journal';
import type { StepContext } from '../../common/cluster';
import { settleTask } from '../../common/run-once';
import type { TaskInput, TaskResult } from '../../../contract/activities';
import type { Crew } from './thread-pool';

/** Runs a task that sorts, merges or writes. */
export async function runImportTask(
  context: StepContext,
  journal: Journal,
  { task: ref, maxBytesPerSecond }: TaskInput,
  crew: Pick<Crew, 'run'>,
): Promise<TaskResult> {
  const { importLog, dir: journalDir } = journal;
  const outcome = await settleTask(importLog, ref, async (task: ImportTask) =>
    crew.run(context, {
      journalDir,
      rules: await importLog.rules.require(),
      task,
      maxBytesPerSecond,
    }),
  ).catch(async (error: unknown) => {
    // A verdict takes the rounds away. The planner will say which it was.
    if (!(await journal.claim.read())) throw error;
  });
  const replan = !outcome || (outcome.failure ?? outcome.reading?.stop) !== undefined;
  return { loadedFiles: 0, loadedBytes: 0, queuedFiles: 0, advanced: true, refusals: [], replan };
}
