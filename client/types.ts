// The client's public types. Kept apart, so that a caller's compiler reads no private declarations.
import type { ErrorCode } from '../lib/errors';
import type {
  BulkLoadProgress,
  BulkLoadResult,
  LoadAddress,
  Obstacle,
  Unloaded,
} from '../contract/types';

export interface BulkLoadHandle {
  /** The workflow ID. */
  id: string;
  /** The load was started before, and goes on with the files and options that it had then. */
  attached: boolean;
  /**
   * Waits for the load. After attaching, it goes on to load any files that have arrived since the
   * running load began. Throws a `BulkLoadError` if the load fails, and one with the code `Stuck`
   * or `Paused` if it comes to wait for a person.
   */
  result(): Promise<BulkLoadResult>;
}

export interface BulkLoadListing {
  id: string;
  /** A terminated load has `failed`. */
  state: Exclude<BulkLoadProgress['state'], 'pausing'>;
  /** ISO 8601. */
  startedAt: string;
  /** Known once a worker has taken it up, or if this package's client or command started it. */
  source?: string;
  table?: string;
}

export interface BulkLoadStatus extends BulkLoadListing {
  taskQueue: string;
  /** While running: whether a worker has polled the task queue lately. */
  hasWorker?: boolean;
  /** While running, if a worker answers. */
  progress?: BulkLoadProgress;
  /** While running: the activities under way, and why the last attempt failed if one did. */
  activities?: { name: string; attempt: number; doing?: string; lastFailure?: string }[];
  /** When stuck: why, and what to do. */
  obstacles?: Obstacle[];
  /** When stuck or cancelled. */
  unloaded?: Unloaded;
  /** When completed. */
  result?: BulkLoadResult;
  /** When failed, cancelled or terminated. */
  error?: { code: ErrorCode; message: string };
}

/** Where to look for a load that Temporal no longer knows. */
export type Whereabouts = Omit<LoadAddress, 'id'>;

export interface CancelOptions extends Whereabouts {
  /** Also remove the files that are not loaded, so that no later run loads them. */
  discard?: boolean;
}
