import type { BulkLoadResult } from '../../contract/types';
import { count, shorten } from '../../lib/text';
import { MAX_CAUSE_CHARS } from '../../contract/activities';
import type { JobContext } from '../common/context';
import { claimJob, claimOfSetAside } from '../common/job/claim-job';
import { discarded } from '../common/job/finish-job';
import { emptyResult } from '../common/job/results';
import { reportsOf } from '../common/landing/triage';

const LISTED_REASONS = 5;

/** hbase.setFilesAside: ends a journal whose files are bad or have no cells, loading nothing. */
export async function setFilesAside(context: JobContext): Promise<BulkLoadResult> {
  const { journal } = context;
  const opening = await journal.opening.require();
  await claimJob(context, () => claimOfSetAside(opening.setAside!));
  const receipt = await journal.receipt.require();
  const setAside = receipt.outcome === 'abandoned' && receipt.setAside;
  if (!setAside) throw discarded(journal);
  const { bad } = setAside;
  const notices = bad
    .slice(0, LISTED_REASONS)
    .map(({ to, reason }) => `Moved to quarantine as ${to}: ${shorten(reason, MAX_CAUSE_CHARS)}`);
  if (bad.length > notices.length) {
    notices.push(`Moved ${count(bad.length - notices.length, 'more file')} to quarantine.`);
  }
  return {
    ...emptyResult({ ...opening, notices }, reportsOf(setAside)),
    quarantined: bad.length || undefined,
    receipts: [journal.receipt.path],
  };
}
