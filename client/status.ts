import type { Client } from '@temporalio/client';
import { ACTIVITY_PREFIX } from '../contract/activities';
import { statusQuery } from '../contract/messages';
import type { BulkLoadProgress } from '../contract/types';
import { BulkLoadError } from '../lib/errors';
import {
  ask,
  decodePayload,
  describeLoad,
  isOpen,
  wasDiscarded,
  type LoadDescription,
} from './describe';
import { listingOf } from './listing';
import type { BulkLoadStatus } from './types';
import { resultOf } from './wait';

const QUERY_TIMEOUT_MS = 5000;
const ACTIVITY_TASK_QUEUE = 2;

export async function loadStatus(client: Client, id: string): Promise<BulkLoadStatus> {
  const description = await describeLoad(client, id);
  const { taskQueue, halt, runId } = description;
  const status = {
    ...listingOf({ ...description, memo: { ...description.memo, halt } }),
    taskQueue,
    obstacles: halt?.obstacles,
    unloaded: (await wasDiscarded(client, description)) ? undefined : halt?.unloaded,
  };
  if (isOpen(description)) return { ...status, ...(await liveStatus(client, description)) };
  try {
    return { ...status, result: await resultOf(client, client.workflow.getHandle(id, runId)) };
  } catch (error) {
    if (!(error instanceof BulkLoadError)) throw error;
    return { ...status, error: { code: error.code, message: error.message } };
  }
}

/** Temporal remembers a poller for minutes, so the worker may be gone all the same. */
export async function hasPoller(client: Client, taskQueue: string): Promise<boolean> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: ACTIVITY_TASK_QUEUE,
  });
  return pollers.length > 0;
}

async function liveStatus(
  client: Client,
  { workflowId, taskQueue, raw }: LoadDescription,
): Promise<Pick<BulkLoadStatus, 'hasWorker' | 'progress' | 'activities'>> {
  const polled = await ask(client, workflowId, () => hasPoller(client, taskQueue));
  const pending = (raw.pendingActivities ?? []).map(async (activity) => {
    const [detail] = activity.heartbeatDetails?.payloads ?? [];
    const { message, encodedAttributes } = activity.lastFailure ?? {};
    // These are only a courtesy, so they may be unreadable.
    const read = <T>(payload: typeof encodedAttributes): Promise<T | undefined> =>
      decodePayload<T>(client, workflowId, payload).catch(() => undefined);
    return {
      name: activity.activityType?.name?.replace(ACTIVITY_PREFIX, '') ?? '',
      attempt: activity.attempt ?? 1,
      doing: await read<string>(detail),
      lastFailure:
        (await read<{ message: string }>(encodedAttributes))?.message ?? message ?? undefined,
    };
  });
  const activities = await Promise.all(pending);
  // A worker with all its slots taken does not poll for activities, but has some under way.
  const hasWorker = polled || raw.pendingActivities?.some((a) => a.lastStartedTime) === true;
  const query = (): Promise<BulkLoadProgress> =>
    client.workflow.getHandle(workflowId).query(statusQuery);
  const progress = hasWorker
    ? await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, query).catch(() => undefined)
    : undefined;
  return { hasWorker, progress, activities };
}
