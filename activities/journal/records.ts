// The journal's stored formats. A change here needs a new FORMAT_VERSION and a reader for the old.
// Row keys are hex.
import type { BulkLoadErrorOptions, ErrorCode } from '../../lib/errors';
import type { CellAddress, OpenRegion } from '../../lib/hbase';
import type { CellType } from '../../lib/hfile';
import type { Refusal, TaskSummary } from '../../contract/activities';
import type { FileReport, ImportReport, LoadTotals } from '../../contract/types';

/** Version 2 added the optional fields marked so. A record of version 1 is read as it is. */
export const FORMAT_VERSION = 2;

/** With a file's family and last row, the address of its last cell. The timestamp is decimal. */
export interface Sample extends Required<Pick<CellAddress, 'qualifier' | 'timestamp'>> {
  /** Present if it is a delete marker. Since version 2. */
  marker?: Exclude<CellType, 'Put'>;
}

/** Of identical keys in the files of one group, the table must serve that of the highest rank. */
export interface Precedence {
  group: number;
  rank: number;
}

export interface Input {
  /** `family/name` or `region/family/name`, relative to the source. */
  path: string;
  /** Tells this file from any other that has or had its path. */
  identity: string;
  family: string;
  sizeBytes: number;
  cells: number;
  firstRow: string;
  lastRow: string;
  /** Absent if its last cell cannot be asked for. */
  sample?: Sample;
  /** Whether a cell may have a label, an ACL or a TTL of its own. Since version 2. */
  hasTags?: boolean;
  /** Whether it may have puts, and whether it is known to have delete markers. Since version 2. */
  hasPuts?: boolean;
  hasMarkers?: boolean;
  /** Present if it may share keys with a file that has another sequence id. Since version 2. */
  precedence?: Precedence;
  /** Whether its mode will keep HBase from archiving it. */
  needsChmod: boolean;
  /** Why it is copied instead of moved. */
  copied?: string;
  /** Where an import wrote it, within the journal's `files` directory. It needs no claiming. */
  at?: string;
}

/** Published before anything moves. */
export interface InputsRecord {
  table: string;
  source: string;
  user: string;
  /** Names the directory that the inputs are claimed into. */
  claimId: string;
  inputs: Input[];
  skipped: FileReport[];
  /** How many more were skipped as loaded before. */
  unlistedRepeats: number;
  /** The fileId of each family's directory that files are moved out of, by its path. */
  familyIds: Record<string, string | undefined>;
  notices: string[];
  atLeastOnce: boolean;
  /** Whether the first round takes checksums, and the last compares the table with them. */
  verify: boolean;
  /** Present if an import made the inputs. */
  imported?: ImportReport;
}

/** An error that every later visitor gets again. */
export interface Failure extends Omit<BulkLoadErrorOptions, 'cause'> {
  code: ErrorCode;
}

/** The verdict on the claim. With problems, the files go back to the source. */
export interface ClaimRecord {
  problems: string[];
  /** Why an import was abandoned, unless it was discarded. */
  failure?: Failure;
  /** Of the source directory, as the claim left it. */
  fingerprint?: string;
  /** Of the claimed files, in the order of the inputs. */
  fileIds?: (string | undefined)[];
}

export interface QueuedFile {
  /** Relative to the journal's `files` directory. */
  path: string;
  family: string;
  sizeBytes: number;
  firstRow: string;
  lastRow: string;
  /** Indexes of the inputs that its cells come from. */
  inputs: number[];
  /** Absent for an input itself. Pieces of a merged file stay `merged`. */
  made?: 'split' | 'merged';
  needsChmod?: boolean;
  fileId?: string;
  sample?: Sample;
  /** Since version 2. */
  precedence?: Precedence;
  /** How many calls with it have outlasted their deadline. Since version 2. */
  slowCalls?: number;
  /** Only these rows of it are queued, because they could not be cut out of it yet. */
  part?: RowRange;
  /** It has left staging without a `loaded=true`, and is queued only to be confirmed. */
  taken?: Taken;
  /** Why it is not offered again until a person asks for a retry. */
  parked?: Refusal;
}

export interface Taken {
  /** The encoded name of the region that it was offered to. */
  region: string;
  /** That region's directory for its family. */
  storeDir: string;
  /** How far the search for it has come. It is `uncertain` once an operator has been told. */
  doubt?: 'unseen' | 'reopened' | 'uncertain';
}

export interface RowRange {
  startKey: string;
  endKey: string;
}

export interface LoadTask {
  kind: 'load';
  /** All on one server. */
  regions: { region: OpenRegion; files: QueuedFile[] }[];
  /** Have the server copy the files, as the FILE store file tracker requires. */
  copy: boolean;
  /** By family, where compaction is on: a store with this many files is given no more. */
  blockingFiles: Record<string, number>;
}
export interface SplitTask {
  kind: 'split';
  cuts: { file: QueuedFile; ranges: RowRange[] }[];
}
export interface MergeTask {
  kind: 'merge';
  merges: { files: QueuedFile[]; range: RowRange }[];
}
export interface ConfirmTask {
  kind: 'confirm';
  files: QueuedFile[];
}
export interface ChecksumTask {
  kind: 'checksum';
  /** All of one family. */
  files: QueuedFile[];
}
export interface CompareTask {
  kind: 'compare';
  checksums: Checksums;
}
export type Task = LoadTask | SplitTask | MergeTask | ConfirmTask | ChecksumTask | CompareTask;

/** Describes a file of cell checksums; `load/checksums.ts` has its format. */
export interface Checksums {
  path: string;
  family: string;
  firstRow: string;
  /** Decimal. */
  oldest: string;
  newest: string;
  /** Whether each cell's checksums are followed by a byte of flags. Since version 2. */
  hasFlags?: boolean;
  /** In order. `lastKey` is in the HFile's form, in hex. */
  chunks: { cells: number; lastKey: string }[];
}

export interface Comparison {
  /** Distinct keys. */
  cells: number;
  missing: number;
  /** Not found either, but a healthy table may drop or hide them. Since version 2. */
  unseen?: number;
  /** The rows between which the first is missing. */
  firstGap?: { family: string; firstRow: string; lastRow: string };
}

/** The first line of a round's record. Each task follows on a line of its own. */
export interface RoundHead {
  /** Totals of all earlier rounds. */
  loadedFiles: number;
  loadedBytes: number;
  rewrittenBytes: number;
  queuedBytes: number;
  /** Files that no task of this round takes. */
  carried: QueuedFile[];
  tasks: Omit<TaskSummary, 'ref'>[];
  blocked: Refusal[];
  /** A round that compares the table with the checksums is still to come. */
  compareLater: boolean;
  /** This round has no tasks, and none may follow it. */
  discarded?: boolean;
}

/** Whoever publishes this is the only one who ever stages the task's files. */
export interface StagingRecord {
  /** Absent if the server gave none. */
  token?: string;
}

export interface CommittedFile extends Pick<
  QueuedFile,
  'family' | 'lastRow' | 'inputs' | 'made' | 'sizeBytes' | 'sample'
> {
  /** The encoded name. */
  region: string;
  /** Which opening of that region held it. Since version 2. */
  openedAt?: string;
  /** What stands in for a `loaded=true` that did not reach the journal. */
  confirmedBy?: 'fileId' | 'sample' | 'operator';
}

export interface OutcomeRecord {
  committed: CommittedFile[];
  /** What joins the next round's queue. */
  queued: QueuedFile[];
  advanced: boolean;
  refusals: Refusal[];
  token?: string;
  /** The server was asked to copy the files. */
  copied?: boolean;
  checksums?: Checksums;
  comparison?: Comparison;
  /** For the receipt. Since version 2. */
  notices?: string[];
}

export interface LoadedReceipt {
  outcome: 'loaded';
  finishedAt: string;
  table: string;
  source: string;
  user: string;
  totals: LoadTotals;
  files: FileReport[];
  /** Of the inputs, by which a later run knows them. */
  identities: string[];
  samples: CellAddress[];
  notices: string[];
  atLeastOnce: boolean;
  /** How many files count as loaded only on an operator's word. */
  accepted: number;
  comparison?: Comparison;
  imported?: ImportReport;
  fingerprint?: string;
  /** The table has lost part of the load, as to a truncation or a restored snapshot. */
  tableReplaced?: boolean;
  /** A line for each store file that it has lost. Since version 2. */
  lost?: string[];
  /** After a failure: the directory that keeps the inputs which were cut or merged. Since version 2. */
  keptIn?: string;
  /** Whether any input has tags. Since version 2. */
  hasTags?: boolean;
  /** Settled staging directories, for the clean-up. */
  tokens: string[];
}

export interface DiscardedReceipt {
  outcome: 'discarded';
  finishedAt: string;
  table: string;
  /** The inputs of which cells were given up. */
  paths: string[];
  /** How many of those may be in the table all the same. */
  uncertain: number;
  /** Of the inputs of which any cell may be in the table. */
  identities: string[];
  tokens: string[];
}

/** Ends an import with an output directory. */
export interface WrittenReceipt {
  outcome: 'written';
  finishedAt: string;
  /** The directory's fileId, unless a consumer had already taken it away. */
  outputId?: string;
}

export type Receipt =
  LoadedReceipt | DiscardedReceipt | WrittenReceipt | { outcome: 'abandoned'; finishedAt: string };
