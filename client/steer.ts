// Messages to a load. They go as signals, so that they can be sent while no worker runs.
import type { Client } from '@temporalio/client';
import { BulkLoadError, invalidInput } from '../lib/errors';
import { problemInLimits } from '../contract/limits';
import { STATE_ATTRIBUTE } from '../contract/names';
import type { LoadLimits, RetryOptions } from '../contract/types';
import { ask, describeLoad, isOpen } from './describe';
import { startLoad, type StartContext } from './start';
import type { BulkLoadHandle } from './types';
import { waitFor } from './wait';

export async function pauseLoad(client: Client, id: string): Promise<void> {
  await assertRunning(client, id);
  await ask(client, id, (handle) => handle.signal('pause'));
}

export async function tuneLoad(client: Client, id: string, limits: LoadLimits): Promise<void> {
  const reason = problemInLimits(limits);
  if (reason) throw invalidInput('tune', reason);
  await assertRunning(client, id);
  await ask(client, id, (handle) => handle.signal('tune', limits));
}

/** A load that has failed or was cancelled is started again as it was. */
export async function continueLoad(
  context: StartContext,
  id: string,
  message: 'retry' | 'resume',
  options: RetryOptions = {},
): Promise<BulkLoadHandle> {
  const { client } = context;
  const description = await describeLoad(client, id);
  const { memo, status, taskQueue, runId, typedSearchAttributes } = description;
  const send = (): Promise<void> => ask(client, id, (handle) => handle.signal(message, options));
  if (isOpen(description) || status.name === 'COMPLETED') {
    if (isOpen(description)) await send();
    const handle = client.workflow.getHandle(id, runId);
    return { id, attached: true, result: () => waitFor(context, handle) };
  }
  if (!memo.input) throw notRunning(id, 'Start it again as it was started before.');
  const searchAttributes = typedSearchAttributes.get(STATE_ATTRIBUTE) !== undefined;
  const handle = await startLoad(
    { ...context, taskQueue, searchAttributes },
    { id, input: memo.input },
  );
  if (options.accept) await send();
  return handle;
}

async function assertRunning(client: Client, id: string): Promise<void> {
  if (!isOpen(await describeLoad(client, id))) throw notRunning(id);
}

function notRunning(id: string, remedy?: string): BulkLoadError {
  return new BulkLoadError('NotFound', {
    subject: `load ${id}`,
    reason: 'it is not running',
    remedy,
  });
}
