// An import's text ends in one of two ways, and the journal's claim record says which: its HFiles
// are handed over, or it is abandoned with nothing loaded. Either removes the import's own rounds.
import { BulkLoadError } from '../../lib/errors';
import { type StepContext } from '../common/cluster';
import { claimJob } from '../common/job/claim-job';
import { discarded } from '../common/job/finish-job';
import type { ClaimRecord, Failure, Journal } from '../journal';

/** Decides that, unless a rival has. Throws the reason if the import is abandoned. */
export async function decideImport(
  context: StepContext,
  journal: Journal,
  attempt: () => ClaimRecord | Promise<ClaimRecord>,
): Promise<void> {
  const { problems, failure } = await claimJob(context, journal, attempt);
  if (problems.length > 0) throw failure ? errorOf(failure) : discarded(journal);
}

/** Throws the reason if the import was abandoned. */
export async function isHandedOver(context: StepContext, journal: Journal): Promise<boolean> {
  const claim = await journal.claim.read();
  if (claim) await decideImport(context, journal, () => claim);
  return claim !== undefined;
}

/** Does work on the import's rounds. `undefined` if a rival's hand-over took them away meanwhile. */
export async function unlessOvertaken<T>(
  context: StepContext,
  journal: Journal,
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (await isHandedOver(context, journal)) return undefined;
    throw error;
  }
}

/** The claim record that abandons an import. */
export function claimOf(failure: Failure): ClaimRecord {
  return { problems: [failure.reason], failure };
}

export function failureOf({ code, subject, reason, remedy }: BulkLoadError): Failure {
  return { code, subject, reason, remedy };
}

export function errorOf({ code, ...words }: Failure): BulkLoadError {
  return new BulkLoadError(code, words);
}
