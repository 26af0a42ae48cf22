import { splitHFile } from '../../../lib/hfile/rewrite/split';
import type { TaskContext } from '../../common/context';
import type { OutcomeRecord, SplitTask } from '../../journal';
import { Rewrite, type WritePass } from './rewrite';

/** hbase.splitFiles: cuts files at region boundaries, and queues the pieces. */
export function splitFiles(context: TaskContext, { cuts }: SplitTask): Promise<OutcomeRecord> {
  const passes = cuts.map(({ file, ranges }, pass) => {
    const made = file.made ?? 'split';
    return ranges.map((range, index) => ({ name: `${pass}-${index}`, files: [file], range, made }));
  });
  const write: WritePass = ([reader], ranges, create) => splitHFile(reader!, ranges, create);
  return new Rewrite(context, write).run(passes);
}
