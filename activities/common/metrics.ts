import { Context } from '@temporalio/activity';
import { sizeOf } from '../../lib/lists';
import type { OutcomeRecord } from '../journal';

const COUNTERS = {
  loaded_files: 'Files and pieces that HBase has taken',
  loaded_bytes: 'The size of the loaded files',
  refusals: 'Tasks that sent files back to the queue, by cause',
};

/** Counts a task's outcome. One whose completion is lost is counted again by its retry. */
export function countOutcome(table: string, { committed, refusals }: OutcomeRecord): void {
  const add = (name: keyof typeof COUNTERS, amount: number, tags = {}): void =>
    Context.current()
      .metricMeter.createCounter(`hbase_bulkload_${name}`, undefined, COUNTERS[name])
      .add(amount, { table, ...tags });
  add('loaded_files', committed.length);
  add('loaded_bytes', sizeOf(committed));
  for (const { code } of refusals) add('refusals', 1, { code });
}
