import type { LoadRef } from '../../../contract/activities';
import type { LoadAddress } from '../../../contract/types';
import { BulkLoadError, orElse } from '../../../lib/errors';
import type { StepContext } from '../../common/context';
import { historyAt } from '../../common/work-dir/work-dir';

/** hbase.findUnfinished: the load's unfinished journal, which must be older than the request. */
export async function findUnfinished(
  context: StepContext,
  address: LoadAddress,
  askedAtMs: number,
): Promise<LoadRef | undefined> {
  const { cluster, signal } = context;
  const history = await historyAt(context, address).catch(orElse(undefined, 'NotFound'));
  const journal = history?.unfinished;
  if (!journal) return undefined;
  if ((await cluster.fs.stat(journal.opening.path, signal))!.modifiedMs > askedAtMs) {
    throw new BulkLoadError('SourceChanged', {
      subject: journal.dir,
      reason: 'it was begun after the request to cancel, and so is left alone',
      remedy: 'If this is the load that you mean, cancel it again.',
    });
  }
  const { table } = await journal.opening.require();
  return {
    cluster: address.cluster,
    clusterId: await cluster.id(signal),
    table,
    journalDir: journal.dir,
  };
}
