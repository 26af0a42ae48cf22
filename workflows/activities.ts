import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  scheduleActivity,
} from '@temporalio/workflow';
import { isErrorCode } from '../lib/errors';
import { shorten } from '../lib/text';
import {
  ACTIVITY_PREFIX,
  MAX_ATTEMPTS,
  type Activities,
  type Refusal,
} from '../contract/activities';

const MAX_CAUSE_CHARS = 1500;

/** Runs one of our activities, labelled with `summary` in the Temporal UI. */
export function run<N extends keyof Activities>(
  name: N,
  summary: string,
  input: Parameters<Activities[N]>[0],
  maximumAttempts = MAX_ATTEMPTS,
): Promise<Awaited<ReturnType<Activities[N]>>> {
  return scheduleActivity(ACTIVITY_PREFIX + name, [input], {
    summary,
    // Every remote call has its own deadline, and a dead worker is noticed by its heartbeat.
    startToCloseTimeout: '24 hours',
    heartbeatTimeout: '15 seconds',
    retry: { initialInterval: '500 ms', maximumInterval: '10 seconds', maximumAttempts },
    // An attempt that outlives its run is harmless, so there is nothing to wait for.
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  });
}

/** Why an activity gave up. A cancellation, or a fault in the workflow itself, is thrown on. */
export function refusalIn(error: unknown): Refusal {
  if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
  const { cause } = error;
  const ours = cause instanceof ApplicationFailure && isErrorCode(cause.type) && cause.details?.[0];
  if (ours) return ours as Refusal;
  return {
    code: 'Unexpected',
    cause: shorten(`${error.activityType}: ${cause?.message ?? error.message}`, MAX_CAUSE_CHARS),
    remedy: "See the workers' logs. A worker may be dying, or may lack the plugin.",
    retryable: true,
  };
}

/** An activity's own failure, lifted to the top where callers and the UI look. */
export function liftFailure(error: unknown): unknown {
  return error instanceof ActivityFailure && error.cause instanceof ApplicationFailure
    ? error.cause
    : error;
}
