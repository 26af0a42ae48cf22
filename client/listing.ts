import { Client, defaultPayloadConverter, type WorkflowExecutionInfo } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import { IMPORT_WORKFLOW, LOAD_WORKFLOW, sourceOf, type LoadMemo } from '../contract/names';
import { hasCode, messageOf } from '../lib/errors';
import { decodePayload, isOpen } from './describe';
import { toLoadError } from './failures';
import type { BulkLoadListing } from './types';

/** Open loads are all looked at, up to this many, so that an old stuck one is not missed. */
const MAX_OPEN_LOADS = 1000;
const OURS = `WorkflowType IN ('${LOAD_WORKFLOW}', '${IMPORT_WORKFLOW}')`;
const AND_OPEN = " AND ExecutionStatus = 'Running'";
const LIST_TIMEOUT_MS = 30_000;
const BY_URGENCY: BulkLoadListing['state'][] = ['running', 'paused', 'stuck'];

/** Of a load whose memo cannot be decoded, only Temporal's own state is known. */
export type Listed = BulkLoadListing & { undecodable?: string };

/** The latest run of each load: stuck ones, paused ones, running ones, and then the newest. */
export async function recentLoads(client: Client, limit: number): Promise<Listed[]> {
  const loads = new Map<string, Listed>();
  const { workflow } = withoutMemos(client);
  async function add(condition: string, most: number): Promise<void> {
    const query = OURS + condition;
    for await (const info of workflow.list({ query, pageSize: 100 })) {
      if (loads.size >= most) break;
      if (loads.has(info.workflowId)) continue;
      const { memo, undecodable } = await readMemo(client, info);
      if (memo?.input?.dryRun) continue;
      loads.set(info.workflowId, { ...listingOf({ ...info, memo }), undecodable });
    }
  }
  await add(AND_OPEN, MAX_OPEN_LOADS);
  await add('', limit);
  const urgency = ({ state }: BulkLoadListing): number => BY_URGENCY.indexOf(state);
  const sorted = [...loads.values()].sort((a, b) => urgency(b) - urgency(a));
  return sorted.filter(({ state }, index) => index < limit || state === 'stuck');
}

export function stuckTables(client: Client, taskQueue: string): Promise<string[]> {
  return client.withDeadline(Date.now() + LIST_TIMEOUT_MS, async () => {
    const tables: string[] = [];
    for await (const info of withoutMemos(client).workflow.list({ query: OURS + AND_OPEN })) {
      if (info.taskQueue !== taskQueue) continue;
      const { memo } = await readMemo(client, info);
      if (memo?.halt?.state === 'stuck') tables.push(memo.input?.table ?? '');
    }
    return tables;
  });
}

export function listingOf(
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

/** The SDK ends a listing at the first memo that it cannot decode, so it gets to see none. */
function withoutMemos({ connection, options: { namespace } }: Client): Client {
  const blank = (payloads: unknown[]): Promise<Payload[]> =>
    Promise.resolve(payloads.map(() => defaultPayloadConverter.toPayload(undefined)));
  const dataConverter = { payloadCodecs: [{ encode: blank, decode: blank }] };
  return new Client({ connection, namespace, dataConverter });
}

async function readMemo(
  client: Client,
  { workflowId, raw }: WorkflowExecutionInfo,
): Promise<{ memo?: LoadMemo; undecodable?: string }> {
  const { input, halt } = raw.memo?.fields ?? {};
  try {
    return {
      memo: {
        input: await decodePayload(client, workflowId, input),
        halt: await decodePayload(client, workflowId, halt),
      },
    };
  } catch (cause) {
    const error = toLoadError(workflowId, cause);
    // A codec server that is down would be waited for once for each load.
    if (hasCode(error, 'Unavailable')) throw error;
    return { undecodable: messageOf(error) };
  }
}
