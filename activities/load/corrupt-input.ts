import { BulkLoadError, hasCode } from '../../lib/errors';
import type { Journal } from '../journal';
import { claimedFiles } from './discover-queue/claim';

/**
 * A claimed file is called by a number, which says nothing to whoever has to produce it again.
 * Other errors pass through.
 */
export async function nameInput(journal: Journal, error: unknown): Promise<unknown> {
  if (!hasCode(error, 'CorruptHFile')) return error;
  const record = await journal.inputs.require();
  const index = claimedFiles(record).findIndex(
    ({ path }) => journal.locate(path) === error.subject,
  );
  if (index < 0) return error;
  return new BulkLoadError(error.code, {
    subject: `${record.source}/${record.inputs[index]!.path}`,
    reason: error.reason,
    remedy: `It is now ${error.subject}. Replace that with an undamaged copy of the same file; or discard the load, and produce the data again.`,
    cause: error,
  });
}
