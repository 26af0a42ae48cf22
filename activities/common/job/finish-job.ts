import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { Journal, Receipt } from '../../journal';
import { mapCalls, type JobContext } from '../context';
import { anyOpenRegion } from '../table/staging';

/** Writes a job's receipt unless it has one, then cleans up. Returns the receipt that stands. */
export async function finishJob(
  context: JobContext,
  draft: () => Receipt | Promise<Receipt>,
): Promise<Receipt> {
  const { journal } = context;
  const receipt = (await journal.receipt.read()) ?? (await journal.receipt.publish(await draft()));
  await cleanUp(context, receipt);
  return receipt;
}

/**
 * The `files` directory goes last, so its absence shows that nothing is left to clean.
 * It stays if it may hold the only copy of cells that the table lacks.
 */
export async function cleanUp(context: JobContext, receipt: Receipt): Promise<void> {
  const { cluster, signal, journal } = context;
  if (!(await cluster.fs.stat(journal.filesDir, signal))) return;
  if ('tokens' in receipt && receipt.tokens.length > 0) {
    try {
      const region = await anyOpenRegion(context);
      const remove = (token: string): Promise<void> =>
        cluster.hbase.cleanupBulkLoad(region, token, signal);
      await mapCalls(receipt.tokens, remove);
    } catch (error) {
      // Only a region of the table can remove them, and they hold nothing that is needed.
      if (!hasCode(error, 'TableNotFound', 'TableDisabled')) throw error;
    }
  }
  if (!('keptIn' in receipt && receipt.keptIn)) await cluster.fs.remove(journal.filesDir, signal);
}

export function discarded({ dir }: Journal): BulkLoadError {
  const reason = 'this load was discarded, and what it had not loaded is gone';
  return new BulkLoadError('Cancelled', { subject: dir, reason });
}
