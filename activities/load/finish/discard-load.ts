import type { Remainder } from '../../../contract/types';
import { BulkLoadError } from '../../../lib/errors';
import type { JobContext } from '../../common/context';
import { finishJob } from '../../common/job/finish-job';
import { NO_TOTALS } from '../../common/job/rounds';
import type { DiscardedReceipt } from '../../journal';
import { withdrawClaim } from '../discover-queue/claim';
import { listingOf, settleRound } from './settle-load';

/** hbase.discardLoad: ends an unfinished journal, and removes the files not yet loaded. */
export async function discardLoad(context: JobContext): Promise<Remainder> {
  const { journal } = context;
  const nothing = { paths: [], uncertain: 0 };
  if (!(await journal.receipt.read()) && (await withdrawClaim(context))) return listingOf(nothing);
  const receipt = await finishJob(context, () => draftDiscard(context));
  if (receipt.outcome === 'loaded' || receipt.outcome === 'written') {
    const reason = `the load finished at ${receipt.finishedAt}, so there is nothing to discard`;
    throw new BulkLoadError('AlreadyExists', { subject: journal.dir, reason });
  }
  return listingOf(receipt.outcome === 'discarded' ? receipt : nothing);
}

async function draftDiscard(context: JobContext): Promise<DiscardedReceipt> {
  const { journal } = context;
  const { table, inputs } = await journal.inputs.require();
  const end = { ...NO_TOTALS, carried: [], tasks: [], blocked: [], compareLater: false };
  // A rival run may begin rounds meanwhile. The round that says `discarded` is the last.
  for (;;) {
    let number = await journal.lastRoundNumber();
    if (number > 0 && (await journal.readRound(number)).head.discarded) number--;
    const rest = await settleRound(context, number);
    const { head } = await journal.publishRound(number + 1, { ...end, discarded: true }, []);
    if (!head.discarded) continue;

    const touched = new Set<number>();
    const tokens: string[] = [];
    for (let earlier = 1; earlier <= number; earlier++) {
      for (const outcome of await journal.outcomesOf(await journal.readRound(earlier))) {
        if (!outcome) continue;
        const offered = outcome.queued.filter((file) => file.taken ?? outcome.copied);
        for (const file of [...outcome.committed, ...offered])
          file.inputs.forEach((i) => touched.add(i));
        if (outcome.token) tokens.push(outcome.token);
      }
    }
    const identities = [...touched].map((index) => inputs[index]!.identity);
    const finishedAt = new Date().toISOString();
    return { outcome: 'discarded', finishedAt, table, ...rest, identities, tokens };
  }
}
