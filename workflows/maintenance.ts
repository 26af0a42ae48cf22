// Short workflows on a load that is not running. As workflows, they act with the worker's identity.
import { workflowInfo } from '@temporalio/workflow';
import { liftFailure, run } from './activities';
import type { Cancellation, LoadAddress, Verification } from '../contract/types';

/** Reads back the sample cells of a load's latest receipt, and fails if one is missing. */
export function hbaseVerifyLoad(address: LoadAddress): Promise<Verification> {
  return run('verifySamples', 'Read the sample cells back', address).catch(fail);
}

/** Fences the calls of an unfinished load. With `discard`, it removes what is not loaded. */
export async function hbaseSettleLoad(
  input: LoadAddress & { discard?: boolean },
): Promise<Cancellation> {
  const { discard, ...address } = { ...input };
  try {
    // A step of its own, so that no retry of the next can come upon a later load's files.
    const askedAtMs = workflowInfo().startTime.getTime();
    const load = await run('findUnfinished', "Find the load's journal", { address, askedAtMs });
    if (!load) return {};
    return discard === true
      ? {
          discarded: await run(
            'discardLoad',
            'Fence the calls and remove what is not loaded',
            load,
          ),
        }
      : { unloaded: await run('settleLoad', 'Fence the calls and list what is not loaded', load) };
  } catch (error) {
    fail(error);
  }
}

function fail(error: unknown): never {
  throw liftFailure(error);
}
