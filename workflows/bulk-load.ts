import { run } from './activities';
import { argumentOf } from './argument';
import type { Discovery, Queue } from '../contract/activities';
import { workThroughQueues, type Handover } from './supervisor/run-job';
import type { Supervisor } from './supervisor/supervisor';
import type { BulkLoadInput, BulkLoadResult } from '../contract/types';

/**
 * Loads the HFiles in `source/family/` into a table. Running it again for the same source, under
 * any workflow ID, finishes what is unfinished and loads only files that were not loaded before.
 */
export function hbaseBulkLoad(input: BulkLoadInput): Promise<BulkLoadResult>;
export function hbaseBulkLoad(input: BulkLoadInput, handover?: Handover): Promise<BulkLoadResult> {
  const discover = (tuned: BulkLoadInput): Promise<Discovery> =>
    run('discoverQueue', 'Check and claim the files', tuned);
  return workThroughQueues(argumentOf(input), handover, discover, loadQueue);
}

/** The load loop. */
export async function loadQueue(supervisor: Supervisor, { load }: Queue): Promise<BulkLoadResult> {
  for (let empty = false; !empty;) {
    const round = await supervisor.nextRound((unpark) =>
      run('groupOrSplit', 'Read the regions and assign the files', { load, unpark }),
    );
    // Each task is a tryAtomicRegionLoad, or prepares files for one in a later round.
    empty = await supervisor.runRound(round);
  }
  const { compact } = supervisor.input;
  return supervisor.step('finishing', () =>
    run('writeReceipt', 'Write the receipt and clean up', { load, compact }),
  );
}
