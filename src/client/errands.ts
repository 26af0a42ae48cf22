// Cancelling, discarding and verifying. Each needs a worker, which acts on the cluster for us.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { WorkflowFailedError, type Client } from '@temporalio/client';
import { BulkLoadError } from '../errors';
import type { Cancellation, LoadAddress, Verification } from '../workflows/types';
import { ask, describeLoad, findLoad, isOpen, type LoadDescription } from './describe';
import { commandFor, toLoadError } from './failures';
import type { StartContext } from './start';
import { resultOf } from './wait';

/** Where to look for a load that Temporal no longer knows. */
export type Whereabouts = Omit<LoadAddress, 'id'>;

export interface CancelOptions extends Whereabouts {
  /** Also remove the files that are not loaded, so that no later run loads them. */
  discard?: boolean;
}

export async function cancelLoad(
  context: StartContext,
  id: string,
  { discard, ...whereabouts }: CancelOptions,
): Promise<Cancellation> {
  const { client } = context;
  let load = await findLoad(client, id);
  if (load && isOpen(load)) {
    await ask(client, id, (handle) => handle.cancel());
    await client.workflow
      .getHandle(id, load.runId)
      .result()
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowFailedError)) throw toLoadError(id, error);
      });
    load = await describeLoad(client, id);
    if (!discard && load.halt?.unloaded) return { unloaded: load.halt.unloaded };
    // Without a journal it has made no call that would need fencing.
    if (!discard && load.status.name === 'CANCELLED' && !load.memo.journalDir) return {};
  }
  // A run that was terminated, or cancelled during its checks, has fenced nothing.
  const settled = await runErrand<Cancellation>(context, 'hbaseSettleLoad', id, load, {
    ...whereabouts,
    discard,
  });
  if (settled.unloaded ?? settled.discarded) return settled;
  if (load && load.status.name !== 'COMPLETED') return settled;
  throw new BulkLoadError('NotFound', {
    subject: `load ${id}`,
    reason: load
      ? 'it has finished, so there is nothing to cancel'
      : 'no unfinished load has this ID',
    remedy: load ? undefined : 'Check the ID, the acting user and --work-dir.',
  });
}

export async function verifyLoad(
  context: StartContext,
  id: string,
  whereabouts: Whereabouts,
): Promise<Verification> {
  return runErrand(context, 'hbaseVerifyLoad', id, await findLoad(context.client, id), whereabouts);
}

async function runErrand<T>(
  { client, taskQueue }: StartContext,
  type: 'hbaseVerifyLoad' | 'hbaseSettleLoad',
  id: string,
  load: LoadDescription | undefined,
  given: CancelOptions,
): Promise<T> {
  const input = load?.memo.input;
  const address = {
    ...given,
    id: load ? await directoryName(client, load) : id,
    workDir: given.workDir ?? input?.workDir,
    cluster: given.cluster ?? input?.cluster,
  };
  const options = {
    workflowId: `${id}-${type === 'hbaseVerifyLoad' ? 'verify' : 'settle'}-${randomUUID()}`,
    taskQueue: load?.taskQueue ?? taskQueue,
    args: [address],
  };
  try {
    const handle = await ask(client, id, () => client.workflow.start(type, options));
    return (await handle.result()) as T;
  } catch (error) {
    throw toLoadError(id, error);
  }
}

/** It is the workflow ID only if the caller had the cluster's settings to work it out. */
async function directoryName(client: Client, load: LoadDescription): Promise<string> {
  const { workflowId, runId, memo, status } = load;
  let { journalDir } = memo;
  if (!journalDir && status.name === 'COMPLETED') {
    const [receipt] = (await resultOf(client, client.workflow.getHandle(workflowId, runId)))
      .receipts;
    journalDir = receipt && posix.dirname(receipt);
  }
  if (journalDir) return posix.basename(posix.dirname(journalDir));
  if (memo.input?.clusterId !== undefined) return workflowId;
  throw new BulkLoadError('NotFound', {
    subject: `load ${workflowId}`,
    reason: 'it has not got past its checks, so its journal is not known',
    remedy: `Use the ID that the same load or import prints with --dry-run, or go on with: ${commandFor('retry', workflowId)}`,
  });
}
