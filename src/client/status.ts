import {
  defaultPayloadConverter,
  type Client,
  type WorkflowExecutionInfo,
} from '@temporalio/client';
import { BulkLoadError } from '../errors';
import { ACTIVITY_PREFIX } from '../workflows/contract';
import {
  IMPORT_WORKFLOW,
  LOAD_WORKFLOW,
  sourceOf,
  STATUS_QUERY,
  type LoadMemo,
} from '../workflows/names';
import type { BulkLoadProgress } from '../workflows/types';
import { ask, describeLoad, isOpen, type LoadDescription } from './describe';
import type { BulkLoadListing, BulkLoadStatus } from './types';
import { resultOf } from './wait';

const QUERY_TIMEOUT_MS = 5000;
const ACTIVITY_TASK_QUEUE = 2;
/** Open loads are all looked at, up to this many, so that an old stuck one is not missed. */
const MAX_OPEN_LOADS = 1000;
const BY_URGENCY: BulkLoadListing['state'][] = ['running', 'paused', 'stuck'];

export async function loadStatus(client: Client, id: string): Promise<BulkLoadStatus> {
  const description = await describeLoad(client, id);
  const { taskQueue, halt, runId } = description;
  const status = {
    ...listingOf({ ...description, memo: { ...description.memo, halt } }),
    taskQueue,
    obstacles: halt?.obstacles,
    unloaded: halt?.unloaded,
  };
  if (isOpen(description)) return { ...status, ...(await liveStatus(client, description)) };
  try {
    return { ...status, result: await resultOf(client, client.workflow.getHandle(id, runId)) };
  } catch (error) {
    if (!(error instanceof BulkLoadError)) throw error;
    return { ...status, error: { code: error.code, message: error.message } };
  }
}

/** The latest run of each load: stuck ones, paused ones, running ones, and then the newest. */
export async function recentLoads(client: Client, limit: number): Promise<BulkLoadListing[]> {
  const loads = new Map<string, BulkLoadListing>();
  async function add(condition: string, most: number): Promise<void> {
    const query = `WorkflowType IN ('${LOAD_WORKFLOW}', '${IMPORT_WORKFLOW}')${condition}`;
    for await (const info of client.workflow.list({ query, pageSize: 100 })) {
      if (loads.size >= most) break;
      const isPlan = (info.memo as LoadMemo | undefined)?.input?.dryRun;
      if (!isPlan && !loads.has(info.workflowId)) loads.set(info.workflowId, listingOf(info));
    }
  }
  await add(" AND ExecutionStatus = 'Running'", MAX_OPEN_LOADS);
  await add('', limit);
  const urgency = ({ state }: BulkLoadListing): number => BY_URGENCY.indexOf(state);
  const sorted = [...loads.values()].sort((a, b) => urgency(b) - urgency(a));
  return sorted.filter(({ state }, index) => index < limit || state === 'stuck');
}

function listingOf(
  info: Pick<WorkflowExecutionInfo, 'workflowId' | 'status' | 'startTime'> & { memo?: LoadMemo },
): BulkLoadListing {
  const { input, halt } = info.memo ?? {};
  const halted = halt?.state === 'stuck' || halt?.state === 'paused' ? halt.state : 'running';
  const ended = { COMPLETED: 'completed', CANCELLED: 'cancelled' } as const;
  return {
    id: info.workflowId,
    state: isOpen(info) ? halted : (ended[info.status.name as keyof typeof ended] ?? 'failed'),
    startedAt: info.startTime.toISOString(),
    source: input && sourceOf(input),
    table: input?.table,
  };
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
  const activities = (raw.pendingActivities ?? []).map((activity) => {
    const [detail] = activity.heartbeatDetails?.payloads ?? [];
    // A payload codec leaves the detail unreadable here, and it is only a courtesy.
    const plain = Buffer.from(detail?.metadata?.encoding ?? []).toString() === 'json/plain';
    return {
      name: activity.activityType?.name?.replace(ACTIVITY_PREFIX, '') ?? '',
      attempt: activity.attempt ?? 1,
      doing: plain ? defaultPayloadConverter.fromPayload<string>(detail!) : undefined,
      lastFailure: activity.lastFailure?.message ?? undefined,
    };
  });
  // A worker with all its slots taken does not poll for activities, but has some under way.
  const hasWorker = polled || raw.pendingActivities?.some((a) => a.lastStartedTime) === true;
  const query = (): Promise<BulkLoadProgress> =>
    client.workflow.getHandle(workflowId).query<BulkLoadProgress>(STATUS_QUERY);
  const progress = hasWorker
    ? await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, query).catch(() => undefined)
    : undefined;
  return { hasWorker, progress, activities };
}
