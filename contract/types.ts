// The public types: what a caller passes to a load and gets back. All are plain JSON.

import type { z } from 'zod';
import type * as inputs from './options';
import type * as results from './results';

/** The argument of `hbaseBulkLoad`. schemas/bulk-load-input.json describes its fields. */
export type BulkLoadInput = z.infer<typeof inputs.bulkLoadInput>;
/** The argument of `hbaseImport`. schemas/import-input.json describes its fields. */
export type ImportInput = z.infer<typeof inputs.importInput>;
/** How hard a load may work. The message `tune` changes these while it runs. */
export type LoadLimits = z.infer<typeof inputs.loadLimits>;
/** Names a load's directory, for the workflows that act on a load which is not running. */
export type LoadAddress = z.infer<typeof inputs.loadAddress>;

/** What a load or an import returns. schemas/result.json describes its fields. */
export type BulkLoadResult = z.infer<typeof results.bulkLoadResult>;
export type FileReport = z.infer<typeof results.fileReport>;
export type LoadTotals = z.infer<typeof results.loadTotals>;
/** The text that an import has read. */
export type ImportReport = z.infer<typeof results.importReport>;

/** The answer to the `status` query. schemas/progress.json describes its fields. */
export type BulkLoadProgress = z.infer<typeof results.bulkLoadProgress>;
/** Something that holds a load up. */
export type Obstacle = z.infer<typeof results.obstacle>;
/** The inputs of which some or all cells are not known to be in the table. */
export type Remainder = z.infer<typeof results.remainder>;
export type Unloaded = z.infer<typeof results.unloaded>;

export interface RetryOptions {
  /** Count as loaded the files that the load has reported as `Unconfirmed`. */
  accept?: boolean;
}

/** Both are absent if the load has no files in its work directory. */
export interface Cancellation {
  /** What a later run would load. */
  unloaded?: Unloaded;
  /** What was given up. */
  discarded?: Remainder;
}

export interface Verification {
  table: string;
  /** ISO 8601: when the load finished. */
  finishedAt: string;
  /** How many sample cells were sought, and all found. */
  samples: number;
  /** What the samples cannot show. */
  notices: string[];
}
