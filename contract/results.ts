// What the workflows give back. The types in `workflows/types.ts` and the files in schemas/ come
// from these definitions.
import { z } from 'zod';
import type { ErrorCode } from '../lib/errors';
import { loadLimits } from './options';

const amount = (description: string): z.ZodInt => z.int().min(0).describe(description);
const text = (description: string): z.ZodString => z.string().describe(description);
const texts = (description: string): z.ZodArray<z.ZodString> =>
  z.array(z.string()).describe(description);

const notices = texts(
  'What a person should know: copies and their reasons, a created table, a missing marker.',
);

export const fileReport = z.object({
  path: text('Relative to the source.'),
  outcome: z
    .enum(['loaded', 'split', 'merged', 'skipped'])
    .describe(
      'Loaded whole, split at region boundaries, merged with others, or skipped. In a dry run, what would happen.',
    ),
  sizeBytes: amount('Its size.'),
  pieces: amount(
    'How many store files hold its cells. In a dry run, how many regions it spans.',
  ).optional(),
  reason: text('Why it was skipped.').optional(),
  copied: text('Why it was copied instead of moved.').optional(),
});

export const loadTotals = z.object({
  files: amount('Files with cells to load.'),
  sizeBytes: amount('Their size.'),
  cells: amount("Their cells, as the files' trailers state."),
  split: amount('How many of them were cut at region boundaries.'),
  merged: amount('How many of them were merged with others.'),
  copied: amount('How many of them were copied instead of moved.'),
  skipped: amount('Other files, which were not to be loaded.'),
});

export const importReport = z.object({
  files: amount('Text files with rows.'),
  sizeBytes: amount('Their size.'),
  rowsRead: amount('Always rowsImported plus rowsRejected. Headers and blank lines are not rows.'),
  rowsImported: amount('Rows that were turned into cells.'),
  rowsRejected: amount('Bad rows, which are in the reject files.'),
  duplicates: amount('Cells that were dropped because a later one had the same key.'),
  timestamp: amount('Of the cells without one of their own, in milliseconds.'),
  rejects: texts('HDFS directories that hold the rejected rows.'),
  output: text(
    'The HDFS directory that holds the HFiles, if they were not to be loaded.',
  ).optional(),
});

export const bulkLoadResult = z
  .object({
    outcome: z
      .enum(['loaded', 'already-loaded', 'planned', 'written'])
      .describe(
        'With already-loaded the other fields describe the earlier load. A dry run is planned, and an import with output is written.',
      ),
    table: text('Without the namespace if that is the default one.'),
    source: text("In its canonical spelling, or an import's inputs in brief."),
    user: text('Who acted on HDFS and HBase.'),
    finishedAt: text('ISO 8601. Absent from a plan.').optional(),
    totals: loadTotals.describe('Of an import, these count the HFiles that it made.'),
    guarantee: z
      .enum(['exactly-once', 'at-least-once'])
      .describe(
        'At least once on a table with the FILE store file tracker, where a fault can repeat a file.',
      ),
    verifiedCells: amount(
      'With verify: how many distinct cells were all found in the table.',
    ).optional(),
    imported: importReport
      .describe('The text that an import has read. A plan has no rows.')
      .optional(),
    files: z
      .array(fileReport)
      .describe(
        'As many as fit in a Temporal payload, those not loaded whole first. Of an import, the HFiles that it made and the inputs that it skipped.',
      ),
    filesOmitted: amount(
      'How many more there are. The receipts list them, but for a long run of files loaded before.',
    ),
    receipts: texts(
      'HDFS paths. There are two when an interrupted load was finished before new files.',
    ),
    notices,
  })
  .meta({
    title: 'BulkLoadResult',
    description: 'The result of the workflows hbaseBulkLoad and hbaseImport.',
  });

export const obstacle = z.object({
  // Not an enum, so that a later release's codes still pass.
  code: text('An error code, as in the type of a failure.') as z.ZodType<ErrorCode>,
  cause: text('What is wrong.'),
  remedy: text('What to do about it.').optional(),
});

export const remainder = z.object({
  files: amount('Inputs of which some or all cells are not known to be in the table.'),
  paths: texts('The first few, relative to the source.'),
  uncertain: amount(
    'How many of them have a piece that HBase has taken, and may or may not be serving.',
  ),
});

export const unloaded = remainder.extend({
  directory: text('Where on HDFS those files and their pieces are.'),
});

export const bulkLoadProgress = z
  .object({
    state: z
      .enum(['running', 'pausing', 'paused', 'stuck', 'cancelled', 'failed', 'completed'])
      .describe('A load is pausing until its running activities have ended.'),
    phase: z
      .enum([
        'checking',
        'sorting',
        'merging',
        'writing',
        'grouping',
        'splitting',
        'loading',
        'verifying',
        'waiting',
        'finishing',
        'done',
      ])
      .describe('What it is doing, or was doing when it stopped.'),
    percent: amount('Of all the work.').max(100),
    phaseBytes: z
      .object({ done: z.number().describe('So far.'), total: z.number().describe('In all.') })
      .describe('While an import is sorting, merging or writing: how far that phase has come.')
      .optional(),
    round: amount('Regions are read again each round. 0 before the first.'),
    files: amount("Input files; 0 while checking. An import's become the HFiles that it made."),
    sizeBytes: amount('Their size.'),
    loadedFiles: amount('Files that HBase has taken, counting each piece of a split file.'),
    loadedBytes: amount('Their size.'),
    user: text('Who acts on HDFS and HBase; absent while checking.').optional(),
    notices,
    obstacles: z
      .array(obstacle)
      .describe('What held files back in the last round, with one example of each code.'),
    unloaded: unloaded
      .describe('When stuck or cancelled, if the journal could be read.')
      .optional(),
    limits: loadLimits.required().describe('As they are now. The message tune changes them.'),
  })
  .meta({ title: 'BulkLoadProgress', description: 'The answer to the query status.' });
