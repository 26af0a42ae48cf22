import type { BulkLoadResult } from '../../contract/types';
import { count } from '../../lib/text';
import type { JobContext } from '../common/context';
import { claimJob, claimOfSetAside } from '../common/job/claim-job';
import { discarded } from '../common/job/finish-job';
import { emptyResult } from '../common/job/results';
import { reportsOf } from '../common/landing/triage';

const LISTED_PATHS = 5;

/** hbase.setFilesAside: ends a journal whose files are bad or have no cells, loading nothing. */
export async function setFilesAside(context: JobContext): Promise<BulkLoadResult> {
  const { journal } = context;
  const opening = await journal.opening.require();
  await claimJob(context, () => claimOfSetAside(opening.setAside!));
  const receipt = await journal.receipt.require();
  const setAside = receipt.outcome === 'abandoned' && receipt.setAside;
  if (!setAside) throw discarded(journal);
  const { bad } = setAside;
  // The reasons are in the listing, and beside the files.
  const notices = bad.slice(0, LISTED_PATHS).map(({ to }) => `Moved to quarantine: ${to}`);
  if (bad.length > notices.length) {
    notices.push(`Moved ${count(bad.length - notices.length, 'more file')} to quarantine.`);
  }
  return {
    ...emptyResult({ ...opening, notices }, reportsOf(setAside)),
    quarantined: bad.length || undefined,
    receipts: [journal.receipt.path],
  };
}
