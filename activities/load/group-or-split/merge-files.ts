import type { TaskInput } from '../../../contract/activities';
import { mergeHFiles } from '../../../lib/hfile/rewrite/merge';
import { type TaskContext, runOnce } from '../../common/run-once';
import type { Journal, MergeTask, OutcomeRecord } from '../../journal';
import { precedenceOf } from '../precedence';
import { Rewrite } from './rewrite';

/** Merges what several files have for one region. The merged file joins the next round's queue. */
export function mergeFiles(
  context: TaskContext,
  journal: Journal,
  { task: ref }: TaskInput,
): Promise<OutcomeRecord> {
  const rewrite = new Rewrite(context, journal, ref, async (readers, [range], create, files) => [
    await mergeHFiles(readers, range!, () => create(0), precedenceOf(files) !== undefined),
  ]);
  return runOnce(journal, ref, ({ merges }: MergeTask) =>
    rewrite.run(merges.map((merge, pass) => [{ ...merge, name: `${pass}`, made: 'merged' }])),
  );
}
