import { posix } from 'node:path';
import {
  ApplicationFailure,
  CancelledFailure,
  isGrpcServiceError,
  ServiceError,
  TerminatedFailure,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { ValueError } from '@temporalio/common';
import type { LoadMemo } from '../contract/names';
import {
  BulkLoadError,
  isErrorCode,
  type BulkLoadErrorOptions,
  type ErrorCode,
} from '../lib/errors';
import {
  commandFor,
  describeHalt,
  describeUnloaded,
  howToRetry,
  UNFINISHED_CLAIM,
} from './wording';

/** gRPC's CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL and UNAVAILABLE. */
const TRANSIENT_STATUSES: number[] = [1, 2, 4, 8, 13, 14];

export function jobError(
  code: ErrorCode,
  id: string,
  reason: string,
  more?: Pick<BulkLoadErrorOptions, 'remedy' | 'listing' | 'cause'>,
): BulkLoadError {
  return new BulkLoadError(code, { subject: `load ${id}`, reason, ...more });
}

/** Turns what Temporal says about a load back into our error. Anything else passes through. */
export function toLoadError(id: string, error: unknown): unknown {
  // A codec's failure reaches us inside the SDK's.
  if (error instanceof ServiceError && error.cause instanceof BulkLoadError) return error.cause;
  if (error instanceof ValueError && error.message.startsWith('Unknown encoding')) {
    const reason = `its payloads cannot be decoded here (${error.message})`;
    const remedy =
      "Set TEMPORAL_CODEC_ENDPOINT, or pass the workers' data converter with --data-converter or to the Temporal client. The load is not cancelled.";
    return jobError('InvalidSettings', id, reason, { remedy, cause: error });
  }
  if (error instanceof WorkflowNotFoundError) {
    const remedy = 'Check the ID and the Temporal settings. Old histories expire.';
    return jobError('NotFound', id, 'Temporal has no such workflow', { remedy });
  }
  const status = error instanceof ServiceError ? error.cause : error;
  if (isGrpcServiceError(status) && TRANSIENT_STATUSES.includes(status.code)) {
    return new BulkLoadError('Unavailable', {
      subject: 'Temporal',
      reason: `it does not answer about load ${id} (${status.details})`,
      remedy: 'Check that the server is running. The load is not cancelled.',
      cause: error,
    });
  }
  if (!(error instanceof WorkflowFailedError)) return error;
  const { cause } = error;
  if (cause instanceof ApplicationFailure) {
    const code = isErrorCode(cause.type) ? cause.type : 'Unexpected';
    const failed = jobError(code, id, 'it failed', { cause: error });
    failed.message = cause.message;
    return failed;
  }
  const verb =
    cause instanceof CancelledFailure
      ? 'was cancelled'
      : cause instanceof TerminatedFailure
        ? 'was terminated'
        : 'timed out';
  const remedy = 'Nothing is lost: running it again loads the rest.';
  return jobError('Cancelled', id, `it ${verb}`, { remedy, cause: error });
}

/** Says where a cancelled load's files are. */
export function cancelledError(
  id: string,
  { halt, journalDir }: LoadMemo,
  isDiscarded: boolean,
  cause: unknown,
): BulkLoadError {
  if (isDiscarded) {
    const reason = 'it was cancelled with --discard, which gives up whatever it had not loaded';
    return jobError('Cancelled', id, reason, { cause });
  }
  const location = halt?.unloaded
    ? describeUnloaded(halt.unloaded)
    : journalDir
      ? `Files not yet loaded are kept in ${posix.dirname(journalDir)}`
      : UNFINISHED_CLAIM;
  const remedy = 'Running it again loads the rest, unless that has been discarded since.';
  return jobError('Cancelled', id, 'it was cancelled', { remedy, listing: `\n${location}`, cause });
}

/** For a caller who waits for a load that is waiting for a person. */
export function haltError(id: string, halt: NonNullable<LoadMemo['halt']>): BulkLoadError {
  if (halt.state === 'paused') {
    const remedy = `To go on, run: ${commandFor('resume', id)}`;
    return jobError('Paused', id, 'it is paused', { remedy });
  }
  const lines = [...describeHalt(halt), howToRetry(id)];
  const listing = lines.map((line) => `\n${line}`).join('');
  return jobError('Stuck', id, 'it is stuck', { listing });
}
