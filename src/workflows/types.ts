// The public types: what a caller passes to a load and gets back. All are plain JSON.

import type { ErrorCode } from '../errors';

/** How hard a load may work. The message `tune` changes these while it runs. */
export interface LoadLimits {
  /**
   * The most activities at once. Each makes one load call at a time.
   * @default 8
   */
  concurrency?: number;
  /**
   * The most load calls at once on one RegionServer.
   * @default 4
   */
  concurrencyPerServer?: number;
  /**
   * The most that copying, cutting and merging write to HDFS, over all workers.
   * @default 0, for no limit
   */
  maxMegabytesPerSecond?: number;
}

export interface BulkLoadInput extends LoadLimits {
  /** The directory holding `family/file`. A bare path is on `fs.defaultFS`. */
  source: string;
  /** `NAME` or `NAMESPACE:NAME`. */
  table: string;
  /**
   * Which of the worker's named clusters to load into.
   * @default the one named `default`, or the only one
   */
  cluster?: string;
  /** HBase's own cluster ID. If given, a worker connected to another cluster refuses the load. */
  clusterId?: string;
  /** Makes this a load of its own, which earlier loads of the same source do not count for. */
  key?: string;
  /**
   * Where the journal and the files in transit live, on HBase's HDFS.
   * @default `.hbase-bulkload` in the worker's HDFS home
   */
  workDir?: string;
  /**
   * Copy the files instead of moving them.
   * @default false
   */
  keepSource?: boolean;
  /** The source holds `region/family/file`, as a table's own directory does. */
  regionDirs?: boolean;
  /** Leave the files of families that the table lacks, instead of refusing the load. */
  skipUnknownFamilies?: boolean;
  /**
   * Create a missing table with the files' families, compression and split points.
   * @default false
   */
  createTable?: boolean;
  /**
   * Refuse a source without a `_SUCCESS` marker, instead of warning.
   * @default false
   */
  requireSuccess?: boolean;
  /**
   * Run the checks and return the plan, changing nothing.
   * @default false
   */
  dryRun?: boolean;
  /**
   * Take a checksum of every cell first, and compare the table with it afterwards.
   * @default false
   */
  verify?: boolean;
  /**
   * Ask for one major compaction of the stores that took files.
   * @default false
   */
  compact?: boolean;
  /**
   * Fail where the load would otherwise wait for a person.
   * @default false
   */
  failWhenStuck?: boolean;
  /**
   * How long to retry passing faults without any progress.
   * @default 15
   */
  stuckAfterMinutes?: number;
}

export interface ImportInput extends Omit<
  BulkLoadInput,
  'source' | 'keepSource' | 'regionDirs' | 'skipUnknownFamilies'
> {
  /** Files, directories and globs. Of identical cells, the last in this order is kept. */
  inputs: string[];
  /** What each field is, as for ImportTsv: `HBASE_ROW_KEY,d:name,-`. A `-` ignores its field. */
  columns?: string;
  /**
   * The first record of each file holds names.
   * @default false
   */
  header?: boolean;
  /** With `header` and in place of `columns`: the name of the row key's column. */
  rowKey?: string;
  /** With `rowKey`: the family of the other columns, whose names become qualifiers. */
  family?: string;
  /** With `rowKey`: names of columns to leave out. */
  ignore?: string[];
  /** In place of `columns`: the name of a mapper that the workers have registered. */
  mapper?: string;
  /** @default `csv` for a name that ends in .csv or .csv.gz, else `tsv` */
  format?: 'tsv' | 'csv';
  /**
   * One byte: a character, or an escape such as `\t` or `\x01`.
   * @default a tab, or a comma for `csv`
   */
  separator?: string;
  /**
   * The files' encoding, such as `utf-16le` or `windows-1252`. Cells get UTF-8.
   * @default UTF-8 for `csv`; the bytes as they are for `tsv`
   */
  encoding?: string;
  /**
   * Lines to pass over at the top of each file, before any header.
   * @default 0
   */
  skipLines?: number;
  /**
   * Make no cell of an empty value.
   * @default false
   */
  skipEmpty?: boolean;
  /** A row may end after this many fields. */
  minFields?: number;
  /**
   * In milliseconds, for cells without one of their own.
   * @default when the import begins
   */
  timestamp?: number;
  /**
   * How many rows may go to reject files before the import fails.
   * @default 0
   */
  maxBadRows?: number;
  /** Write the HFiles to this new directory on HBase's HDFS, and load nothing. */
  output?: string;
}

/** Names a load's directory, for the workflows that act on a load which is not running. */
export interface LoadAddress extends Pick<BulkLoadInput, 'cluster' | 'workDir'> {
  /** The directory's name, which is the ID that the command prints. */
  id: string;
}

export interface RetryOptions {
  /** Count as loaded the files that the load has reported as `Unconfirmed`. */
  accept?: boolean;
}

export interface FileReport {
  /** Relative to the source. */
  path: string;
  /**
   * `loaded` whole, `split` at region boundaries, `merged` with others, or `skipped`.
   * In a dry run, what would happen.
   */
  outcome: 'loaded' | 'split' | 'merged' | 'skipped';
  sizeBytes: number;
  /** How many store files hold its cells. In a dry run, how many regions it spans. */
  pieces?: number;
  /** Why it was skipped. */
  reason?: string;
  /** Why it was copied instead of moved. */
  copied?: string;
}

export interface LoadTotals {
  /** Files with cells to load; `split`, `merged` and `copied` count among these. */
  files: number;
  sizeBytes: number;
  /** As the files' trailers state. */
  cells: number;
  split: number;
  merged: number;
  copied: number;
  skipped: number;
}

/** The text that an import has read. A plan has no rows. */
export interface ImportReport {
  files: number;
  sizeBytes: number;
  /** Always the sum of the next two. Headers and blank lines are not rows. */
  rowsRead: number;
  rowsImported: number;
  rowsRejected: number;
  /** Cells that were dropped because a later one had the same key. */
  duplicates: number;
  /** Of the cells without one of their own. */
  timestamp: number;
  /** HDFS directories that hold the rejected rows. */
  rejects: string[];
  /** The HDFS directory that holds the HFiles, if they were not to be loaded. */
  output?: string;
}

export interface BulkLoadResult {
  /**
   * With `already-loaded` the other fields describe the earlier load. A dry run is `planned`, and
   * an import with `output` is `written`.
   */
  outcome: 'loaded' | 'already-loaded' | 'planned' | 'written';
  table: string;
  /** In its canonical spelling. */
  source: string;
  /** Who acted on HDFS and HBase. */
  user: string;
  /** ISO 8601. Absent from a plan. */
  finishedAt?: string;
  totals: LoadTotals;
  /** `at-least-once` on a table with the FILE store file tracker, where a fault can repeat a file. */
  guarantee: 'exactly-once' | 'at-least-once';
  /** With `verify`: how many distinct cells were all found in the table. */
  verifiedCells?: number;
  /** Of an import. Its `totals` and `files` are the HFiles that it made, and skipped inputs. */
  imported?: ImportReport;
  /** As many as fit in a Temporal payload, those not loaded whole first. */
  files: FileReport[];
  /** How many more there are. The receipts list them, but for a long run of files loaded before. */
  filesOmitted: number;
  /** HDFS paths. There are two when an interrupted load was finished before new files. */
  receipts: string[];
  /** What a person should know: copies and their reasons, a created table, a missing marker. */
  notices: string[];
}

/** Something that holds a load up. */
export interface Obstacle {
  code: ErrorCode;
  cause: string;
  remedy?: string;
}

/** The inputs of which some or all cells are not known to be in the table. */
export interface Remainder {
  files: number;
  /** The first few, relative to the source. */
  paths: string[];
  /** How many of them have a piece that HBase has taken, and may or may not be serving. */
  uncertain: number;
}

export interface Unloaded extends Remainder {
  /** Where on HDFS those files and their pieces are. */
  directory: string;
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

/** The answer to the `status` query. */
export interface BulkLoadProgress {
  /** A load is `pausing` until its running activities have ended. */
  state: 'running' | 'pausing' | 'paused' | 'stuck' | 'cancelled' | 'failed' | 'completed';
  phase:
    | 'checking'
    | 'sorting'
    | 'merging'
    | 'writing'
    | 'grouping'
    | 'splitting'
    | 'loading'
    | 'verifying'
    | 'waiting'
    | 'finishing'
    | 'done';
  /** Of all the work, from 0 to 100. */
  percent: number;
  /** While an import is sorting, merging or writing: how far that phase has come. */
  phaseBytes?: { done: number; total: number };
  /** Regions are read again each round. 0 before the first. */
  round: number;
  /** Input files and their size; 0 while checking. An import's become the HFiles that it made. */
  files: number;
  sizeBytes: number;
  /** Files that HBase has taken, counting each piece of a split file. */
  loadedFiles: number;
  loadedBytes: number;
  /** Who acts on HDFS and HBase; absent while checking. */
  user?: string;
  notices: string[];
  /** What held files back in the last round, with one example of each code. */
  obstacles: Obstacle[];
  /** When stuck or cancelled, if the journal could be read. */
  unloaded?: Unloaded;
  limits: Required<LoadLimits>;
}
