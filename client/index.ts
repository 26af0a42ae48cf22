export { BulkLoadError, type ErrorCode } from '../lib/errors';
export type { SettingsOptions } from '../lib/settings';
export type {
  BulkLoadProgress,
  BulkLoadResult,
  Cancellation,
  FileReport,
  ImportReport,
  LoadLimits,
  LoadTotals,
  Obstacle,
  Remainder,
  RetryOptions,
  Unloaded,
  Verification,
} from '../contract/types';
export {
  BulkLoadClient,
  type BulkLoadClientOptions,
  type BulkLoadRequest,
  type ImportRequest,
} from './client';
export type { BulkLoadHandle, BulkLoadStatus, CancelOptions, Whereabouts } from './types';
