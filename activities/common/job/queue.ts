import type { InputsRecord, Journal } from '../../journal';
import { sizeOf } from '../../../lib/lists';
import type { LoadRef, Queue } from '../../../contract/activities';
import type { StepContext } from '../cluster';

/** What the workflow needs to know about a journal's files. */
export async function queueOf(
  { cluster, signal }: StepContext,
  named: Pick<LoadRef, 'cluster'>,
  journal: Journal,
  { table, notices }: Pick<InputsRecord, 'table' | 'notices'>,
  files: { sizeBytes: number }[],
): Promise<Queue> {
  const clusterId = await cluster.id(signal);
  return {
    load: { cluster: named.cluster, clusterId, table, journalDir: journal.dir },
    user: cluster.user,
    files: files.length,
    sizeBytes: sizeOf(files),
    notices,
    resumed: false,
    maxRefusedRounds: cluster.settings.getNumber('hbase.bulkload.retries.number', 10),
  };
}
