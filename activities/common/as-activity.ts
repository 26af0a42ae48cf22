import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { BulkLoadError } from '../../lib/errors';
import type { StepContext } from './context';
import { refusalOf } from './refusals';

const HEARTBEAT_INTERVAL_MS = 1000;

/**
 * Runs a step with heartbeats, cancellation and Temporal's failures. A timer may stand for
 * liveness because every remote call has a deadline of its own.
 */
export async function asActivity<T>(
  step: (context: Omit<StepContext, 'cluster'>) => Promise<T>,
): Promise<T> {
  const activity = Context.current();
  // Also ends the calls that are still in flight beside one that failed.
  const ended = new AbortController();
  const signal = AbortSignal.any([activity.cancellationSignal, ended.signal]);
  setMaxListeners(0, signal);
  let doing: string | undefined;
  const heartbeats = setInterval(() => activity.heartbeat(doing), HEARTBEAT_INTERVAL_MS);
  const report = (text: string): void => {
    doing = text;
    activity.log.debug(text);
  };
  try {
    return await step({ signal, report });
  } catch (error) {
    activity.cancellationSignal.throwIfAborted();
    throw toFailure(error);
  } finally {
    clearInterval(heartbeats);
    ended.abort();
  }
}

function toFailure(error: unknown): unknown {
  if (!(error instanceof BulkLoadError)) return error;
  const { message, code, retryable } = error;
  const details = [refusalOf(error)];
  return ApplicationFailure.create({ message, type: code, nonRetryable: !retryable, details });
}
