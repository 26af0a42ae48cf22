import { describeUnloaded, listRemainder, UNFINISHED_CLAIM } from '../../client/wording';
import type { Cancellation } from '../../contract/types';
import { count } from '../../lib/text';
import { maintainJob, type JobFlags } from '../session/act-on-job';

const STILL_IN_SOURCE =
  'It was cancelled before it had claimed them all, so some may still be in the source; cancel --discard puts the others back.';

export function run(id: string, flags: JobFlags & { discard?: boolean }): Promise<number> {
  return maintainJob(id, flags, async (client, location) => {
    const cancellation = await client.cancel(id, { discard: flags.discard, ...location });
    const text = describe(cancellation, (await client.find(id))?.wasClaiming);
    return [{ outcome: 'cancelled', ...cancellation }, text];
  });
}

function describe({ unloaded, discarded }: Cancellation, wasClaiming = false): string {
  if (discarded) {
    return `Discarded what was not loaded of ${count(discarded.files, 'file')}.${listRemainder(discarded)}`;
  }
  if (!unloaded && wasClaiming)
    return `The load is cancelled. ${UNFINISHED_CLAIM} Running it again goes on with them.`;
  if (!unloaded) return 'The load has stopped, and lists no files as waiting.';
  const advice =
    'The load is cancelled. Running it again adds the rest; cancel --discard gives that up.';
  return [advice, describeUnloaded(unloaded), ...(wasClaiming ? [STILL_IN_SOURCE] : [])].join('\n');
}
