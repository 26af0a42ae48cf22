export { BulkLoadError, type ErrorCode } from '../errors';
export type { SettingsOptions } from '../settings';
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
} from '../workflows/types';
export {
  BulkLoadClient,
  type BulkLoadClientOptions,
  type BulkLoadRequest,
  type ImportRequest,
} from './client';
export type { BulkLoadHandle, BulkLoadStatus, CancelOptions, Whereabouts } from './types';
