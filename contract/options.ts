// What callers pass to the workflows. The checks, the types in `workflows/types.ts` and the files
// in schemas/ all come from these definitions. A `default` only documents: the step applies it.
import { z } from 'zod';
import { DEFAULT_LIMITS, DEFAULT_STUCK_MINUTES, MAX_CONCURRENCY } from './limits';

const MAX_SKIPPED_LINES = 10_000;

const text = z.string().min(1).max(4096);
const slots = z.int().min(1).max(MAX_CONCURRENCY);

function optional<T extends z.ZodType>(
  type: T,
  description: string,
  fallback?: z.output<T>,
): z.ZodOptional<T> {
  return type.optional().meta({ description, default: fallback });
}

const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  optional(z.boolean(), description, false);

export const loadLimits = z.object({
  concurrency: optional(
    slots,
    'The most activities at once. Each makes one load call at a time.',
    DEFAULT_LIMITS.concurrency,
  ),
  concurrencyPerServer: optional(
    slots,
    'The most load calls at once on one RegionServer.',
    DEFAULT_LIMITS.concurrencyPerServer,
  ),
  maxMegabytesPerSecond: optional(
    z.number().nonnegative(),
    'The most that copying, cutting and merging write to HDFS, over all workers. 0 is no limit.',
    DEFAULT_LIMITS.maxMegabytesPerSecond,
  ),
});

const table = text.describe('NAME or NAMESPACE:NAME.');

const location = {
  cluster: optional(
    text,
    'Which of the worker\'s named clusters to load into. By default the one named "default", or the only one.',
  ),
  workDir: optional(
    text,
    "Where the journal and the files in transit live, on HBase's HDFS. By default .hbase-bulkload in the worker's HDFS home.",
  ),
};

const shared = {
  ...location,
  clusterId: optional(
    text,
    "HBase's own cluster ID. If given, a worker connected to another cluster refuses the load.",
  ),
  key: optional(
    text,
    'Makes this a load of its own, for which earlier loads of the same source do not count.',
  ),
  requireSuccess: flag('Refuse a directory without a _SUCCESS marker, instead of warning.'),
  dryRun: flag('Run the checks and return the plan, changing nothing.'),
  verify: flag('Take a checksum of every cell first, and compare the table with it afterwards.'),
  compact: flag('Ask for one major compaction of the stores that took files.'),
  failWhenStuck: optional(
    z.boolean(),
    'Fail where the load would otherwise wait for a person. By default only a dry run does.',
  ),
  stuckAfterMinutes: optional(
    z.number().positive(),
    'How long to retry passing faults without any progress.',
    DEFAULT_STUCK_MINUTES,
  ),
  ...loadLimits.shape,
};

export const bulkLoadInput = z
  .strictObject({
    source: text.describe('The directory holding family/file. A bare path is on fs.defaultFS.'),
    table,
    keepSource: flag('Copy the files instead of moving them.'),
    regionDirs: flag("The source holds region/family/file, as a table's own directory does."),
    skipUnknownFamilies: flag(
      'Leave the files of families that the table lacks, instead of refusing the load.',
    ),
    createTable: flag(
      "Create a missing table with the files' families, compression, encoding and split points.",
    ),
    ...shared,
  })
  .meta({ title: 'BulkLoadInput', description: 'The argument of the workflow hbaseBulkLoad.' });

export const importInput = z
  .strictObject({
    inputs: z
      .array(text)
      .min(1)
      .describe(
        'Files, directories and globs. Of identical cells, the last in this order is kept.',
      ),
    table,
    columns: optional(
      z.string().min(1),
      'What each field is, as for ImportTsv: HBASE_ROW_KEY,d:name,- where - ignores its field.',
    ),
    header: flag('The first record of each file holds names.'),
    rowKey: optional(
      text,
      "With header, and in place of columns: the name of the row key's column.",
    ),
    family: optional(
      text,
      'With rowKey: the family of the other columns, whose names become qualifiers.',
    ),
    ignore: optional(z.array(text), 'With rowKey: names of columns to leave out.'),
    mapper: optional(text, 'In place of columns: the name of a mapper that the workers have.'),
    format: optional(
      z.enum(['tsv', 'csv']),
      'Only csv has quoting. By default csv for a name that ends in .csv or .csv.gz, else tsv.',
    ),
    separator: optional(
      text,
      'One byte: a character, or an escape such as \\t or \\x01. By default a tab, or a comma for csv.',
    ),
    encoding: optional(
      text,
      "The files' encoding, such as utf-16le or windows-1252; cells get UTF-8. By default UTF-8 for csv, and the bytes as they are for tsv.",
    ),
    skipLines: optional(
      z.int().min(0).max(MAX_SKIPPED_LINES),
      'Lines to pass over at the top of each file, before any header.',
      0,
    ),
    skipEmpty: flag('Make no cell of an empty value.'),
    minFields: optional(
      z.int().min(1),
      'A row may end after this many fields, if it has its key, timestamp and TTL. By default it needs all.',
    ),
    timestamp: optional(
      z.int().min(0),
      'In milliseconds, for cells without one of their own. By default when the import begins.',
    ),
    maxBadRows: optional(
      z.int().min(0),
      'How many rows may go to reject files before the import fails.',
      0,
    ),
    output: optional(
      text,
      "Write the HFiles to this new directory on HBase's HDFS, and load nothing.",
    ),
    createTable: flag('Create a missing table, split by a sample of the keys.'),
    ...shared,
  })
  .meta({
    title: 'ImportInput',
    description:
      'The argument of the workflow hbaseImport. It needs exactly one of: columns; header with rowKey and family; mapper.',
  });

export const loadAddress = z.strictObject({
  id: text.describe("The name of the load's directory, or the ID of a workflow that ran it."),
  ...location,
});
