import pMap from 'p-map';
import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { Journal, Receipt } from '../../journal';
import { type StepContext, SMALL_CALLS } from '../cluster';
import { anyOpenRegion } from '../table/staging';

/** Writes a job's receipt unless it has one, then cleans up. Returns the receipt that stands. */
export async function finishJob(
  context: StepContext,
  journal: Journal,
  draft: () => Receipt | Promise<Receipt>,
): Promise<Receipt> {
  const receipt = (await journal.receipt.read()) ?? (await journal.receipt.publish(await draft()));
  await cleanUp(context, journal, receipt);
  return receipt;
}

/**
 * The `files` directory goes last, so its absence shows that nothing is left to clean.
 * It stays if it may hold the only copy of cells that the table lacks.
 */
export async function cleanUp(
  context: StepContext,
  journal: Journal,
  receipt: Receipt,
): Promise<void> {
  const { cluster, signal } = context;
  if (!(await cluster.hdfs.stat(journal.filesDir, signal))) return;
  if ('tokens' in receipt && receipt.tokens.length > 0) {
    try {
      const region = await anyOpenRegion(context, receipt.table);
      const remove = (token: string): Promise<void> =>
        cluster.hbase.cleanupBulkLoad(region, token, signal);
      await pMap(receipt.tokens, remove, SMALL_CALLS);
    } catch (error) {
      // Only a region of the table can remove them, and they hold nothing that is needed.
      if (!hasCode(error, 'TableNotFound', 'TableDisabled')) throw error;
    }
  }
  if (!('keptIn' in receipt && receipt.keptIn)) await cluster.hdfs.remove(journal.filesDir, signal);
}

export function discarded({ dir }: Journal): BulkLoadError {
  const reason = 'this load was discarded, and what it had not loaded is gone';
  return new BulkLoadError('Cancelled', { subject: dir, reason });
}
