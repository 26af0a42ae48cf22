import { randomUUID } from 'node:crypto';
import type {
  Client,
  WorkflowExecutionDescription,
  WorkflowExecutionInfo,
  WorkflowHandle,
} from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import type { Message } from '../contract/messages';
import { IMPORT_WORKFLOW, LOAD_WORKFLOW, type LoadMemo } from '../contract/names';
import { BulkLoadError, orElse } from '../lib/errors';
import { toLoadError } from './failures';

export const CALL_TIMEOUT_MS = 15_000;
const DISCARD_REASON = 'hbase-bulkload cancel --discard';

export type LoadDescription = Omit<WorkflowExecutionDescription, 'memo'> & {
  memo: LoadMemo;
  /** The memo's, unless a message is waiting that may end it. */
  halt: LoadMemo['halt'];
};

/** Makes one short call about a load, with a deadline and our own errors. */
export function ask<T>(
  client: Client,
  id: string,
  call: (handle: WorkflowHandle) => Promise<T>,
): Promise<T> {
  return client
    .withDeadline(Date.now() + CALL_TIMEOUT_MS, () => call(client.workflow.getHandle(id)))
    .catch((error: unknown) => {
      throw toLoadError(id, error);
    });
}

/** Sends it as a signal, so that no worker has to be running. */
export function send<Args extends unknown[]>(
  client: Client,
  id: string,
  { signal }: Message<Args>,
  ...args: Args
): Promise<void> {
  return ask(client, id, (handle) => handle.signal(signal, ...args));
}

export async function describeLoad(client: Client, id: string): Promise<LoadDescription> {
  const description = await ask(client, id, (handle) => handle.describe());
  if (description.type !== LOAD_WORKFLOW && description.type !== IMPORT_WORKFLOW) {
    const reason = `this workflow is a ${description.type}, not a bulk load`;
    throw new BulkLoadError('NotFound', { subject: id, reason, remedy: 'Check the ID.' });
  }
  const memo: LoadMemo = description.memo ?? {};
  const current = isOpen(description)
    ? !description.raw.pendingWorkflowTask
    : memo.halt?.state === 'cancelled';
  return { ...description, memo, halt: current ? memo.halt : undefined };
}

/** `undefined` once its history has expired. */
export function findLoad(client: Client, id: string): Promise<LoadDescription | undefined> {
  return describeLoad(client, id).catch(orElse(undefined, 'NotFound'));
}

/** Cancels a load, with a reason that tells those who wait for it that its files are to go. */
export async function cancelToDiscard(client: Client, workflowId: string): Promise<void> {
  const { namespace, identity } = client.options;
  await ask(client, workflowId, () =>
    client.workflowService.requestCancelWorkflowExecution({
      namespace,
      identity,
      requestId: randomUUID(),
      workflowExecution: { workflowId },
      reason: DISCARD_REASON,
    }),
  );
}

export async function wasDiscarded(client: Client, load: LoadDescription): Promise<boolean> {
  if (load.status.name !== 'CANCELLED') return false;
  const { workflowId, runId } = load;
  const { events } = await ask(client, workflowId, () =>
    client.workflow.getHandle(workflowId, runId).fetchHistory(),
  );
  return (events ?? []).some(
    (event) => event.workflowExecutionCancelRequestedEventAttributes?.cause === DISCARD_REASON,
  );
}

/** For the payloads that the SDK hands over as they are stored. */
export async function decodePayload<T>(
  { options: { loadedDataConverter, namespace } }: Client,
  workflowId: string,
  stored: Payload | null | undefined,
): Promise<T | undefined> {
  if (!stored) return undefined;
  const context = { type: 'workflow', namespace, workflowId } as const;
  let payloads = [stored];
  for (const codec of loadedDataConverter.payloadCodecs.toReversed()) {
    payloads = await codec.decode(payloads, context);
  }
  return loadedDataConverter.payloadConverter.fromPayload<T>(payloads[0]!, context);
}

export function isOpen({ status }: Pick<WorkflowExecutionInfo, 'status'>): boolean {
  return status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
}
