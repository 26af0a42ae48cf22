import { ApplicationFailure, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import type { AnyInput } from '../contract/activities';
import { withDates } from '../contract/dates';
import { IMPORT_WORKFLOW, isImport, LOAD_WORKFLOW, type LoadMemo } from '../contract/names';
import { messageOf } from '../lib/errors';

const SCHEDULED_AT = { name: 'TemporalScheduledStartTime', type: 'DATETIME' } as const;

/**
 * What a Schedule starts if a path holds `{date}`. It fills in the time for which the run was
 * scheduled, and continues as the load or the import.
 */
export function hbaseDatedJob(argument: { job: AnyInput; timeZone?: string }): Promise<never> {
  const { typedSearchAttributes, startTime } = workflowInfo();
  let input: AnyInput;
  try {
    const time = typedSearchAttributes.get(SCHEDULED_AT) ?? startTime;
    input = withDates(argument.job, time, argument.timeZone ?? 'UTC');
  } catch (error) {
    throw ApplicationFailure.nonRetryable(messageOf(error), 'InvalidInput');
  }
  const workflowType = isImport(input) ? IMPORT_WORKFLOW : LOAD_WORKFLOW;
  return makeContinueAsNewFunc({ workflowType, memo: { input } satisfies LoadMemo })(input);
}
