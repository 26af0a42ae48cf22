// What an import stores before it has HFiles to load, under the journal's FORMAT_VERSION.
// `cells/fragment.ts` has the format of a run. Row keys are hex.
import type { Partition } from '../../lib/cells/partition';
import type { Dialect } from '../../lib/records/text/scanner';
import type { Packing } from '../../lib/records/unpack';
import type { HFileWriterOptions } from '../../lib/hfile';
import type { TaskSummary } from '../../contract/activities';
import type { Failure, Input, InputsRecord } from './records';

/** How the records of some files are read. */
export interface Layout extends Dialect {
  /** What each field means. Absent with a mapper. */
  columns?: string[];
  /** The header's. */
  names?: string[];
  /** How many fields a row needs, if not all. */
  minFields?: number;
}

export interface TextFile extends Packing {
  /** Its URI as the user knows it. */
  name: string;
  /** Tells this file from any other that has or had its name. */
  identity: string;
  sizeBytes: number;
  modifiedMs: number;
  /** Where a local file's copy is, within the journal's `files` directory. */
  upload?: string;
  /** An index into the rules' layouts. */
  layout: number;
  /** The unpacked bytes and the lines that precede its rows. */
  preambleBytes: number;
  preambleLines: number;
}

export type FamilyFormat = Pick<
  HFileWriterOptions,
  'compression' | 'zstdFraming' | 'encoding' | 'bloom' | 'blockBytes'
>;

/** What every task of an import goes by. */
export interface ImportRules {
  layouts: Layout[];
  mapper?: string;
  /** Absent if it declares none. A worker sets it in the import log's copy, which counts. */
  mapperVersion?: string;
  timestamp: number;
  skipEmpty: boolean;
  maxBadRows: number;
  /** Absent if the table is still to be created. */
  formats?: [family: string, format: FamilyFormat][];
  /** For the families of a table that is still to be created. */
  newFormat?: FamilyFormat;
  maxFileBytes: number;
  /** The most text that one task sorts, by which all other sizes go. */
  rangeBytes: number;
  /** The HDFS path to write to instead of loading. */
  output?: string;
}

/** Begins an import's journal. */
export interface ImportPlan extends Omit<
  InputsRecord,
  'claimId' | 'inputs' | 'familyIds' | 'imported'
> {
  rules: ImportRules;
  /** In input order. */
  files: TextFile[];
}

/** The inputs record of an import, which outlasts its rules. */
export type ImportInputs = InputsRecord & Pick<ImportRules, 'mapperVersion'>;

/** The records of a file that start after `from` and not after `to`. */
export interface Slice {
  file: TextFile;
  /** The file's index in the plan. */
  number: number;
  from: number;
  /** Absent for the rest of the file. */
  to?: number;
  /** Where the first of them starts, if that is known. */
  start?: number;
}

/** Paths are within the journal's `files` directory. The run's index follows its rows, as JSON. */
export interface Run {
  path: string;
  sizeBytes: number;
  indexBytes: number;
  /** Whoever reads the run has to hold a whole fragment. */
  maxFragmentBytes: number;
}

export interface SortTask {
  kind: 'sort';
  /** Several are always whole files. */
  slices: Slice[];
  /** Present if this is all the input: the starts of the regions. It then needs no run if it fits. */
  cuts?: string[];
}
export interface MergeRunsTask {
  kind: 'mergeRuns';
  runs: Run[];
}
export interface WriteTask extends Omit<Partition, 'sizeBytes'> {
  kind: 'write';
  /** In input order. */
  extents: { path: string; offset: number; length: number }[];
}
export type ImportTask = SortTask | MergeRunsTask | WriteTask;

export interface BadRow {
  /** The index of its slice in the task. */
  slice: number;
  /** How many lines of the slice precede it. */
  line: number;
  reason: string;
}

export interface SliceOutcome {
  /** The file's index in the plan. */
  number: number;
  /** Where its first record starts, and where the first after it does. */
  start: number;
  end: number;
  lines: number;
}

/** What a sort task has read. */
export interface Reading {
  slices: SliceOutcome[];
  rowsRead: number;
  rowsImported: number;
  rowsRejected: number;
  /** Before duplicates are dropped. */
  cells: number;
  firstBadRow?: BadRow;
  /** A file with a JSON line for each bad row: the BadRow, and its `record` in base64. */
  rejects?: { path: string; sizeBytes: number };
  /** It gave up: at too many bad rows, or at one after which the next row cannot be found. */
  stop?: { fatal?: BadRow };
}

export type MadeFile = Omit<Input, 'path' | 'needsChmod' | 'copied'>;

export interface ImportOutcome {
  /** Ends the import, whatever else is found. */
  failure?: Failure;
  reading?: Reading;
  runs: Run[];
  files: MadeFile[];
  duplicates: number;
}

/** The first line of a round's record. Its tasks are all of one kind. */
export interface ImportHead {
  tasks: Omit<TaskSummary, 'ref'>[];
  /** Of a round that sorts again: the tasks of the first round that its own replace. */
  replaced?: number[];
  /** Of a round that merges: the runs that follow the merged ones. */
  laterRuns?: Run[];
  /** Of the round that writes: where a new table is split. */
  splitKeys?: string[];
}
