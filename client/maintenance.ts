// Cancelling, discarding and verifying. Each needs a worker, which acts on the cluster for us.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { WorkflowFailedError, type Client } from '@temporalio/client';
import { BulkLoadError } from '../lib/errors';
import type { Cancellation, Verification } from '../contract/types';
import { commandFor } from './wording';
import {
  ask,
  cancelToDiscard,
  describeLoad,
  findLoad,
  isOpen,
  type LoadDescription,
} from './describe';
import { toLoadError } from './failures';
import type { StartContext } from './start';
import type { CancelOptions, Whereabouts } from './types';
import { resultOf } from './wait';

export async function cancelLoad(
  context: StartContext,
  id: string,
  { discard, ...location }: CancelOptions,
): Promise<Cancellation> {
  const { client } = context;
  let load = await findLoad(client, id);
  if (load && isOpen(load)) {
    await (discard ? cancelToDiscard(client, id) : ask(client, id, (handle) => handle.cancel()));
    await client.workflow
      .getHandle(id, load.runId)
      .result()
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowFailedError)) throw toLoadError(id, error);
      });
    load = await describeLoad(client, id);
    if (!discard && load.halt?.unloaded) return { unloaded: load.halt.unloaded };
    // It has made no call, and has left no way to find an earlier run's.
    const cancelled = load.status.name === 'CANCELLED';
    if (!discard && cancelled && !(await directoryName(client, load))) return {};
  }
  // A run that was terminated, or cancelled during its checks, has fenced nothing.
  const settled = await runMaintenance<Cancellation>(context, 'hbaseSettleLoad', id, load, {
    ...location,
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
  location: Whereabouts,
): Promise<Verification> {
  return runMaintenance(
    context,
    'hbaseVerifyLoad',
    id,
    await findLoad(context.client, id),
    location,
  );
}

async function runMaintenance<T>(
  { client, taskQueue }: StartContext,
  type: 'hbaseVerifyLoad' | 'hbaseSettleLoad',
  id: string,
  load: LoadDescription | undefined,
  given: CancelOptions,
): Promise<T> {
  const name = load ? await directoryName(client, load) : id;
  if (name === undefined) throw journalUnknown(id);
  const input = load?.memo.input;
  const address = {
    ...given,
    id: name,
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
async function directoryName(client: Client, load: LoadDescription): Promise<string | undefined> {
  const { workflowId, runId, memo, status } = load;
  let { journalDir } = memo;
  if (!journalDir && status.name === 'COMPLETED') {
    const [receipt] = (await resultOf(client, client.workflow.getHandle(workflowId, runId)))
      .receipts;
    journalDir = receipt && posix.dirname(receipt);
  }
  if (journalDir) return posix.basename(posix.dirname(journalDir));
  return memo.input?.clusterId === undefined ? undefined : workflowId;
}

function journalUnknown(id: string): BulkLoadError {
  return new BulkLoadError('NotFound', {
    subject: `load ${id}`,
    reason: 'it has not got past its checks, so its journal is not known',
    remedy: `Use the ID that the same load or import prints with --dry-run, or go on with: ${commandFor('retry', id)}`,
  });
}
