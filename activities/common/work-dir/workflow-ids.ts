import { Context } from '@temporalio/activity';
import { BulkLoadError } from '../../../lib/errors';
import type { StepContext } from '../cluster';
import { rememberWorkflow, resolveWorkflowId } from './workflow-markers';
import type { AnyInput, Discovery } from '../../../contract/activities';
import type { LoadAddress } from '../../../contract/types';

/** Lets the calling workflow's ID find what it has discovered, after its history has expired. */
export async function remembered(
  context: StepContext,
  { workDir, dryRun }: AnyInput,
  discovery: Discovery,
): Promise<Discovery> {
  const { info, log } = Context.current();
  const id = info.workflowExecution?.workflowId;
  if (dryRun || id === undefined) return discovery;
  const workflow = { namespace: info.namespace, id, atMs: info.scheduledTimestampMs };
  await rememberWorkflow(context, workflow, workDir, discovery).catch((error: unknown) => {
    // The files are claimed by now, and the load does not depend on this.
    if (!(error instanceof BulkLoadError) || error.retryable) throw error;
    log.warn(`This workflow's ID will not find its journal: ${error.message}`);
  });
  return discovery;
}

export function byName(context: StepContext, address: LoadAddress): Promise<LoadAddress> {
  return resolveWorkflowId(context, Context.current().info.namespace, address);
}
