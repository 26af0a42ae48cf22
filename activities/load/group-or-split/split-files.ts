import type { TaskInput } from '../../../contract/activities';
import { splitHFile } from '../../../lib/hfile/rewrite/split';
import { type TaskContext, runOnce } from '../../common/run-once';
import type { Journal, OutcomeRecord, SplitTask } from '../../journal';
import { Rewrite } from './rewrite';

/** Cuts files at region boundaries. The pieces join the next round's queue. */
export function splitFiles(
  context: TaskContext,
  journal: Journal,
  { task: ref }: TaskInput,
): Promise<OutcomeRecord> {
  const rewrite = new Rewrite(context, journal, ref, ([reader], ranges, create) =>
    splitHFile(reader!, ranges, create),
  );
  return runOnce(journal, ref, ({ cuts }: SplitTask) =>
    rewrite.run(
      cuts.map(({ file, ranges }, pass) =>
        ranges.map((range, i) => ({
          name: `${pass}-${i}`,
          files: [file],
          range,
          made: file.made ?? 'split',
        })),
      ),
    ),
  );
}
