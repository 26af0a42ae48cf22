// What an import stores before it has HFiles to load. A change here needs an entry in `versions.ts`.
// `lib/cells/fragment.ts` has the format of a run.
import { z } from 'zod';
import { amount, flag, hex, index, text, texts } from './fields';
import { Failure, MadeFile, Opening, RowRange, TaskSize } from './records';

/** How the records of some files are read. A reader may store further fields of its own. */
export type Layout = z.infer<typeof Layout>;
const Layout = z.object({
  /** Names the reader. */
  format: text,
  /** The byte between two fields, in a format that has one. */
  separator: index.optional(),
  /** Each text has a character for each byte. Since version 2. */
  syntax: z
    .object({
      separator: text.optional(),
      recordSeparator: text.optional(),
      escape: index.optional(),
      null: text.optional(),
    })
    .optional(),
  /** What each field means. Absent with expressions or a mapper. */
  columns: texts.optional(),
  /** With expressions: the columns that are the same for every record. Since version 2. */
  cells: texts.optional(),
  /** The header's, the schema's, or those that were given. */
  names: texts.optional(),
  /** With expressions, if the fields have no names. Since version 2. */
  fieldCount: amount.optional(),
  /** Records may have fields beyond `names`. Since version 2. */
  isOpen: flag.optional(),
  /** How many fields a row needs, if not all. */
  minFields: amount.optional(),
});

export type ImportFile = z.infer<typeof ImportFile>;
const ImportFile = z.object({
  /** Its URI as the user knows it. */
  name: text,
  /** Tells this file from any other that has or had its name. */
  identity: text,
  sizeBytes: amount,
  modifiedMs: amount,
  gzip: flag.optional(),
  /** Any other compression of the whole file. Since version 2. */
  codec: text.optional(),
  /** About how much room its records would take as text. Since version 2. */
  textBytes: amount.optional(),
  /** A label that TextDecoder knows. */
  encoding: text.optional(),
  /** Where a local file's copy is, within the journal's `files` directory. */
  upload: text.optional(),
  /** An index into the rules' layouts. */
  layout: index,
  /** The unpacked bytes and the lines that precede its rows. */
  preambleBytes: amount,
  preambleLines: amount,
});

export type FamilyFormat = z.infer<typeof FamilyFormat>;
const FamilyFormat = z.object({
  compression: z.enum(['NONE', 'GZ', 'SNAPPY', 'LZ4', 'ZSTD']).optional(),
  zstdFraming: z.enum(['plain', 'blocks']).optional(),
  encoding: z.enum(['NONE', 'PREFIX', 'DIFF', 'FAST_DIFF', 'ROW_INDEX_V1']).optional(),
  bloom: z
    .object({
      type: z.enum(['ROW', 'ROWCOL', 'ROWPREFIX_FIXED_LENGTH']),
      prefixLength: amount.optional(),
    })
    .optional(),
  blockBytes: amount.optional(),
});

/** What every task of an import goes by. */
export type ImportRules = z.infer<typeof ImportRules>;
export const ImportRules = z.object({
  layouts: z.array(Layout),
  /** The options of these names, unless there is a mapper. Since version 2. */
  cellOptions: z
    .object({
      row: text,
      cell: texts,
      family: text,
      ignore: texts,
      cellTime: text,
      deleteWhen: text,
      onNull: z.enum(['skip', 'empty', 'delete']),
      values: z.enum(['text', 'binary']),
      timeZone: text,
    })
    .partial()
    .optional(),
  mapper: text.optional(),
  /** Absent if it declares none. The import log's copy counts, as a worker sets it. Since version 2. */
  mapperVersion: text.optional(),
  timestamp: amount,
  skipEmpty: flag,
  maxBadRows: amount,
  /** By family. Absent if the table is still to be created. */
  formats: z.array(z.tuple([text, FamilyFormat])).optional(),
  /** For the families of a table that is still to be created. */
  newFormat: FamilyFormat.optional(),
  /** What the options ask of that table. Since version 2. */
  newTable: z
    .object({
      settings: z.record(text, text),
      regions: amount.optional(),
      splitKeys: z.array(hex).optional(),
    })
    .optional(),
  maxFileBytes: amount,
  /** The most text that one task sorts, by which all other sizes go. */
  rangeBytes: amount,
  /** The HDFS path to write to instead of loading. */
  output: text.optional(),
  /** Files that make no cell are no error. Since version 3. */
  allowEmpty: flag.optional(),
  /** Present if bad files go there. `maxBadRows` then holds for each file. Since version 3. */
  quarantine: z
    .object({
      /** The landing directory, and the directory in quarantine that is this journal's. */
      from: text,
      to: text,
      dirMode: amount,
      /** Whether the job has imported files with these options before. */
      isProven: flag,
    })
    .optional(),
});

/** Begins an import's journal. */
export type ImportPlan = z.infer<typeof ImportPlan>;
export const ImportPlan = Opening.extend({
  rules: ImportRules,
  /** In input order. */
  files: z.array(ImportFile),
});

/** The records of a file that start after `from` and not after `to`. */
export type Slice = z.infer<typeof Slice>;
const Slice = z.object({
  file: ImportFile,
  /** The file's index in the plan. */
  number: index,
  from: amount,
  /** Absent for the rest of the file. */
  to: amount.optional(),
  /** Where the first of them starts, if that is known. */
  start: amount.optional(),
});

/** Paths are within the journal's `files` directory. The run's index follows its rows, as JSON. */
export type Run = z.infer<typeof Run>;
const Run = z.object({
  path: text,
  sizeBytes: amount,
  indexBytes: amount,
  /** Whoever reads the run has to hold a whole fragment. */
  maxFragmentBytes: amount,
});

export const StoredRunIndex = z.object({
  sizeBytes: amount,
  /** Each sorts after every row before its offset, and not after any other. */
  keys: z.array(hex),
  offsets: z.array(amount),
  lastRow: hex,
});

export type ImportTask = z.infer<typeof ImportTask>;
export const ImportTask = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('sort'),
    /** Several are always whole files. */
    slices: z.array(Slice),
    /** Present if this is all the input: the starts of the regions. It then needs no run if it fits. */
    cuts: z.array(hex).optional(),
  }),
  z.object({ kind: z.literal('mergeRuns'), runs: z.array(Run) }),
  RowRange.extend({
    kind: z.literal('write'),
    /** The starts of regions inside the range. */
    cuts: z.array(hex),
    /** In input order. */
    extents: z.array(z.object({ path: text, offset: amount, length: amount })),
  }),
]);
export type SortTask = Extract<ImportTask, { kind: 'sort' }>;
export type WriteTask = Extract<ImportTask, { kind: 'write' }>;

export type BadRow = z.infer<typeof BadRow>;
const BadRow = z.object({
  /** The index of its slice in the task. */
  slice: index,
  /** How many lines of the slice precede it. */
  line: amount,
  reason: text,
});

const SliceOutcome = z.object({
  /** The file's index in the plan. */
  number: index,
  /** Where its first record starts, and where the first after it does. */
  start: amount,
  end: amount,
  lines: amount,
  /** With quarantine, each slice is judged alone. These four are since version 3. */
  rowsRejected: amount.optional(),
  firstBadRow: BadRow.optional(),
  fatal: BadRow.optional(),
  failure: Failure.extend({ isDamage: flag }).optional(),
});

/** What a sort task has read. */
export type Reading = z.infer<typeof Reading>;
const Reading = z.object({
  slices: z.array(SliceOutcome),
  rowsRead: amount,
  rowsImported: amount,
  rowsRejected: amount,
  /** Before duplicates are dropped. */
  cells: amount,
  firstBadRow: BadRow.optional(),
  /** A file with a JSON line for each bad row: the BadRow, and its `record` in base64. */
  rejects: z.object({ path: text, sizeBytes: amount }).optional(),
  /** It gave up: at too many bad rows, or at one after which the next row cannot be found. */
  stop: z.object({ fatal: BadRow.optional() }).optional(),
});

export type ImportOutcome = z.infer<typeof ImportOutcome>;
export const ImportOutcome = z.object({
  /** Ends the import, whatever else is found. */
  failure: Failure.optional(),
  reading: Reading.optional(),
  runs: z.array(Run),
  files: z.array(MadeFile),
  duplicates: amount,
});

/** The first line of a round's record. Its tasks are all of one kind. */
export type ImportHead = z.infer<typeof ImportHead>;
export const ImportHead = z.object({
  tasks: z.array(TaskSize.extend({ kind: z.enum(['sort', 'mergeRuns', 'write']) })),
  /** Of a round that sorts again: the tasks of the first round that its own replace. */
  replaced: z.array(index).optional(),
  /** Of a round that merges: the runs that follow the merged ones. */
  laterRuns: z.array(Run).optional(),
  /** Of the round that writes: where a new table is split. */
  splitKeys: z.array(hex).optional(),
});
