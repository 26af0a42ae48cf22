import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CancelledFailure,
  TerminatedFailure,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from '@temporalio/client';
import { NamespaceNotFoundError } from '@temporalio/common';
import type { BulkLoadResult } from '../contract/types';
import { hasCode } from '../lib/errors';
import { describeLoad, isOpen, wasDiscarded } from './describe';
import { cancelledError, haltError, toLoadError } from './failures';

const POLL_MS = 1000;
/** Long enough for a restart of Temporal, through which a load goes on. */
const MAX_OUTAGE_MS = 5 * 60_000;

export type Handle = WorkflowHandle<() => Promise<BulkLoadResult>>;

/** Waits until a load ends, gets stuck or is paused. */
export async function waitFor(
  { client, signal: stopped }: { client: Client; signal: AbortSignal },
  handle: Handle,
): Promise<BulkLoadResult> {
  const done = new AbortController();
  const signal = AbortSignal.any([stopped, done.signal]);
  setMaxListeners(0, signal);
  try {
    return await Promise.race([
      client.withAbortSignal(signal, () => untilEnded(client, handle, signal)),
      untilHalted(client, handle.workflowId, signal),
    ]);
  } catch (error) {
    stopped.throwIfAborted();
    throw error;
  } finally {
    done.abort();
  }
}

/** Of a run that has ended. */
export function resultOf(client: Client, handle: Handle): Promise<BulkLoadResult> {
  return handle.result().catch(async (error: unknown) => {
    throw await explain(client, handle, error);
  });
}

async function untilEnded(
  client: Client,
  first: Handle,
  signal: AbortSignal,
): Promise<BulkLoadResult> {
  for (let handle = first; ;) {
    try {
      return await handle.result();
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) {
        const ours = toLoadError(handle.workflowId, error);
        if (!isTransient(ours)) throw ours;
        await sleep(POLL_MS, undefined, { signal });
        continue;
      }
      // A reset terminates the run, and goes on in a new one.
      const latest =
        error.cause instanceof TerminatedFailure && (await describeLoad(client, handle.workflowId));
      if (!latest || latest.status.name === 'TERMINATED')
        throw await explain(client, handle, error);
      handle = client.workflow.getHandle(handle.workflowId, latest.runId);
    }
  }
}

async function untilHalted(client: Client, id: string, signal: AbortSignal): Promise<never> {
  for (let answeredMs = Date.now(); ;) {
    await sleep(POLL_MS, undefined, { signal });
    const description = await describeLoad(client, id).catch((error: unknown) => {
      if (!isTransient(error) || Date.now() - answeredMs > MAX_OUTAGE_MS) throw error;
    });
    if (!description) continue;
    answeredMs = Date.now();
    if (description.halt && isOpen(description)) throw haltError(id, description.halt);
  }
}

/** An overloaded server can fail to find the namespace in which it is running the load. */
function isTransient(error: unknown): boolean {
  return hasCode(error, 'Unavailable') || error instanceof NamespaceNotFoundError;
}

async function explain(client: Client, { workflowId }: Handle, error: unknown): Promise<unknown> {
  const cancelled = error instanceof WorkflowFailedError && error.cause instanceof CancelledFailure;
  if (!cancelled) return toLoadError(workflowId, error);
  const load = await describeLoad(client, workflowId);
  return cancelledError(workflowId, load.memo, await wasDiscarded(client, load), error);
}
