// What can be sent to a running job. These are the objects that the SDK's `defineSignal` and its
// kin would make, written out so that a client does not load @temporalio/workflow.
import type { QueryDefinition, SignalDefinition, UpdateDefinition } from '@temporalio/common';
import type { BulkLoadProgress, LoadLimits, RetryOptions } from './types';

/** One message in two forms, with the same name and effect. */
export interface Message<Args extends unknown[]> {
  /** Can be sent while no worker runs. */
  signal: SignalDefinition<Args>;
  /** Is answered, and rejects a wrong argument. */
  update: UpdateDefinition<void, Args>;
}

function message<Args extends unknown[] = []>(name: string): Message<Args> {
  return { signal: { type: 'signal', name }, update: { type: 'update', name } } as Message<Args>;
}

export const statusQuery = { type: 'query', name: 'status' } as QueryDefinition<BulkLoadProgress>;

/** The query, signals and updates of `hbaseBulkLoad` and `hbaseImport`, for a workflow handle. */
export const bulkLoadMessages = {
  /** Asks how far the job has come. */
  status: statusQuery,
  /** Lets the running activities end, and starts no more. */
  pause: message('pause'),
  /** Lifts a pause. */
  resume: message('resume'),
  /** Tries a stuck job again. A pause stays. */
  retry: message<[options?: RetryOptions]>('retry'),
  /** Changes the limits, from the next activity on. */
  tune: message<[limits: LoadLimits]>('tune'),
};
