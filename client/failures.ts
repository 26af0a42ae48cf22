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
import { BulkLoadError, invalidSettings, isErrorCode } from '../lib/errors';
import { count } from '../lib/text';
import type { LoadMemo } from '../contract/names';
import type { BulkLoadProgress, Remainder, Unloaded } from '../contract/types';
import { commandFor } from './wording';

/** gRPC's CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL and UNAVAILABLE. */
const TRANSIENT_STATUSES: number[] = [1, 2, 4, 8, 13, 14];

export const UNFINISHED_CLAIM =
  'It had not got past checking and claiming its files. Any that it took out of the source are in the work directory.';

/** Turns what Temporal says about a load back into our error. Anything else passes through. */
export function toLoadError(id: string, error: unknown): unknown {
  const subject = `load ${id}`;
  // A codec's failure reaches us inside the SDK's.
  if (error instanceof ServiceError && error.cause instanceof BulkLoadError) return error.cause;
  if (error instanceof ValueError && error.message.startsWith('Unknown encoding')) {
    return invalidSettings(
      subject,
      `its payloads cannot be decoded here (${error.message})`,
      "Set TEMPORAL_CODEC_ENDPOINT, or pass the workers' data converter with --data-converter or to the Temporal client. The load is not cancelled.",
      error,
    );
  }
  if (error instanceof WorkflowNotFoundError) {
    return new BulkLoadError('NotFound', {
      subject,
      reason: 'Temporal has no such workflow',
      remedy: 'Check the ID and the Temporal settings. Old histories expire.',
    });
  }
  const status = error instanceof ServiceError ? error.cause : error;
  if (isGrpcServiceError(status) && TRANSIENT_STATUSES.includes(status.code)) {
    return new BulkLoadError('Unavailable', {
      subject: 'Temporal',
      reason: `it does not answer about ${subject} (${status.details})`,
      remedy: 'Check that the server is running. The load is not cancelled.',
      cause: error,
    });
  }
  if (!(error instanceof WorkflowFailedError)) return error;
  const { cause } = error;
  if (cause instanceof ApplicationFailure) {
    const code = isErrorCode(cause.type) ? cause.type : 'Unexpected';
    const failed = new BulkLoadError(code, { subject, reason: 'it failed', cause: error });
    failed.message = cause.message;
    return failed;
  }
  const verb =
    cause instanceof CancelledFailure
      ? 'was cancelled'
      : cause instanceof TerminatedFailure
        ? 'was terminated'
        : 'timed out';
  return new BulkLoadError('Cancelled', {
    subject,
    reason: `it ${verb}`,
    remedy: 'Nothing is lost: running it again loads the rest.',
    cause: error,
  });
}

/** Says where a cancelled load's files are. */
export function cancelledError(
  id: string,
  { halt, journalDir }: LoadMemo,
  isDiscarded: boolean,
  cause: unknown,
): BulkLoadError {
  const subject = `load ${id}`;
  if (isDiscarded) {
    const reason = 'it was cancelled with --discard, which gives up whatever it had not loaded';
    return new BulkLoadError('Cancelled', { subject, reason, cause });
  }
  const location = halt?.unloaded
    ? describeUnloaded(halt.unloaded)
    : journalDir
      ? `Files not yet loaded are kept in ${posix.dirname(journalDir)}`
      : UNFINISHED_CLAIM;
  return new BulkLoadError('Cancelled', {
    subject,
    reason: 'it was cancelled',
    remedy: 'Running it again loads the rest, unless that has been discarded since.',
    listing: `\n${location}`,
    cause,
  });
}

/** For a caller who waits for a load that is waiting for a person. */
export function haltError(id: string, halt: NonNullable<LoadMemo['halt']>): BulkLoadError {
  const subject = `load ${id}`;
  if (halt.state === 'paused') {
    const remedy = `To go on, run: ${commandFor('resume', id)}`;
    return new BulkLoadError('Paused', { subject, reason: 'it is paused', remedy });
  }
  const lines = [...describeHalt(halt), howToRetry(id)];
  const listing = lines.map((line) => `\n${line}`).join('');
  return new BulkLoadError('Stuck', { subject, reason: 'it is stuck', listing });
}

export function howToRetry(id: string): string {
  return `Once it is mended, run: ${commandFor('retry', id)}`;
}

export function describeHalt({
  obstacles,
  unloaded,
}: Pick<BulkLoadProgress, 'obstacles' | 'unloaded'>): string[] {
  return [
    ...obstacles.flatMap(({ cause, remedy }) => [
      `Cause: ${cause}`,
      ...(remedy ? [`Remedy: ${remedy}`] : []),
    ]),
    ...(unloaded ? [describeUnloaded(unloaded)] : []),
  ];
}

export function listRemainder({ files, paths, uncertain }: Remainder): string {
  const lines = [...paths, ...(files > paths.length ? [`and ${files - paths.length} more`] : [])];
  const doubt = `\nHBase took pieces of ${uncertain} of them without confirming, and may be serving those cells.`;
  return lines.map((line) => `\n  ${line}`).join('') + (uncertain > 0 ? doubt : '');
}

function describeUnloaded(unloaded: Unloaded): string {
  const { files, directory } = unloaded;
  return `Not yet loaded, wholly or in part: ${count(files, 'file')}, kept in ${directory}${listRemainder(unloaded)}`;
}
