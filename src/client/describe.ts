import type {
  Client,
  WorkflowExecutionDescription,
  WorkflowExecutionInfo,
  WorkflowHandle,
} from '@temporalio/client';
import { BulkLoadError, orElse } from '../errors';
import { IMPORT_WORKFLOW, LOAD_WORKFLOW, type LoadMemo } from '../workflows/names';
import { toLoadError } from './failures';

const CALL_TIMEOUT_MS = 15_000;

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

export function isOpen({ status }: Pick<WorkflowExecutionInfo, 'status'>): boolean {
  return status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
}
