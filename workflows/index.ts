// A host re-exports this module from its workflows, and Temporal takes every exported function
// for a workflow. So it exports no other value.
export { hbaseBulkLoad } from './bulk-load';
export { hbaseSettleLoad, hbaseVerifyLoad } from './maintenance';
export { hbaseImport } from './import';
export type {
  BulkLoadInput,
  BulkLoadProgress,
  BulkLoadResult,
  Cancellation,
  FileReport,
  ImportInput,
  ImportReport,
  LoadAddress,
  LoadLimits,
  LoadTotals,
  Obstacle,
  Remainder,
  RetryOptions,
  Unloaded,
  Verification,
} from '../contract/types';
