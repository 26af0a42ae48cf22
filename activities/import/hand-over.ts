// An import's text ends in one of two ways, and the journal's claim record says which: its HFiles
// are handed over, or it is abandoned with nothing loaded. Either removes the import's own rounds.
import pMap from 'p-map';
import { BulkLoadError, hasCode } from '../../lib/errors';
import type { ClaimRecord, Failure, ImportPlan, Journal } from '../journal';
import { abandon } from '../load/discover-queue/claim';
import { SMALL_CALLS, type StepContext } from '../common/cluster';
import { discarded } from '../load/group-or-split/group-or-split';
import { assertStillFinished } from './plan/open-files';

/** Throws the reason if the import was abandoned. */
export async function isHandedOver(context: StepContext, journal: Journal): Promise<boolean> {
  const claim = await journal.claim.read();
  if (claim) await obey(context, journal, claim);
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

/** Returns only if a rival has handed the files over first. */
export async function giveUp(
  context: StepContext,
  journal: Journal,
  failure: Failure,
): Promise<void> {
  await obey(
    context,
    journal,
    await journal.claim.publish({ problems: [failure.reason], failure }),
  );
}

export async function giveUpIfChanged(
  context: StepContext,
  journal: Journal,
  { files }: ImportPlan,
): Promise<void> {
  try {
    await pMap(files, (file) => assertStillFinished(context, file), SMALL_CALLS);
  } catch (error) {
    if (!hasCode(error, 'SourceChanged')) throw error;
    await giveUp(context, journal, failureOf(error));
  }
}

export async function obey(
  context: StepContext,
  journal: Journal,
  claim: ClaimRecord,
): Promise<void> {
  if (claim.problems.length === 0) return;
  await abandon(context, journal);
  throw claim.failure ? errorOf(claim.failure) : discarded(journal);
}

export function failureOf({ code, subject, reason, remedy }: BulkLoadError): Failure {
  return { code, subject, reason, remedy };
}

export function errorOf({ code, ...words }: Failure): BulkLoadError {
  return new BulkLoadError(code, words);
}
