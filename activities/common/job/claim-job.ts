import type { ClaimRecord, SetAside } from '../../journal';
import type { JobContext } from '../context';
import { quarantineFiles } from '../landing/quarantine';
import { finishJob } from './finish-job';

/**
 * Attempts a job's claim unless it is decided, and returns the decision that stands. One with
 * problems ends the journal, with nothing loaded.
 * @param giveBack returns to the source whatever was taken from it
 */
export async function claimJob(
  context: JobContext,
  attempt: () => ClaimRecord | Promise<ClaimRecord>,
  giveBack?: () => Promise<void>,
): Promise<ClaimRecord> {
  const { journal } = context;
  const claim = (await journal.claim.read()) ?? (await journal.claim.publish(await attempt()));
  if (claim.problems.length > 0) {
    await giveBack?.();
    await finishJob(context, async () => {
      const { setAside: judged } = claim;
      const setAside = judged && { ...judged, bad: await quarantineFiles(context, judged.bad) };
      return { outcome: 'abandoned', finishedAt: new Date().toISOString(), setAside };
    });
  }
  return claim;
}

/** The claim that ends a journal by setting its files aside. */
export function claimOfSetAside(setAside: SetAside): ClaimRecord {
  return { problems: [setAside.bad[0]?.reason ?? 'The files have no cells.'], setAside };
}
