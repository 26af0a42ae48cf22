import { mergeHFiles } from '../../../lib/hfile/rewrite/merge';
import type { TaskContext } from '../../common/context';
import type { MergeTask, OutcomeRecord } from '../../journal';
import { precedenceOf } from '../precedence';
import { Rewrite } from './rewrite';

/** hbase.mergeFiles: merges what several files have for one region, and queues the result. */
export function mergeFiles(context: TaskContext, { merges }: MergeTask): Promise<OutcomeRecord> {
  const rewrite = new Rewrite(context, async (readers, [range], create, files) => [
    await mergeHFiles(readers, range!, () => create(0), precedenceOf(files) !== undefined),
  ]);
  return rewrite.run(merges.map((merge, pass) => [{ ...merge, name: `${pass}`, made: 'merged' }]));
}
