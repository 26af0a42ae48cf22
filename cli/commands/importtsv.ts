// The arguments and keys of HBase's ImportTsv.
import { importOptions } from '../../contract/options';
import type { ImportInput } from '../../contract/types';
import {
  fieldsNeeded,
  IGNORED,
  parseColumns,
  problemInColumns,
  TTL,
} from '../../lib/mapping/columns';
import { flagOf } from '../../lib/text';
import { valuesOf } from '../options/flags';
import type { StartFlags } from '../session/run-job';
import {
  hadoopPath,
  parseStockArguments,
  type StockArguments,
  type Syntax,
} from '../stock/arguments';
import { LOCALITY_KEY, NO_LOCALITY, type StockKeys } from '../stock/keys';
import { runStock } from '../stock/run';

const COLUMNS = 'importtsv.columns';
const OUTPUT = 'importtsv.bulk.output';
const MAPPER = 'importtsv.mapper.class';
const SEPARATOR = 'importtsv.separator';
const SKIP_EMPTY = 'importtsv.skip.empty.columns';
const DRY_RUN = 'importtsv.dry.run';
const FORMAT = 'hbase.mapreduce.hfileoutputformat';

const ATTRIBUTES = 'HBASE_ATTRIBUTES_KEY';
const PUT_MAPPER = 'org.apache.hadoop.hbase.mapreduce.TsvImporterMapper';
const TEXT_MAPPER = 'org.apache.hadoop.hbase.mapreduce.TsvImporterTextMapper';
/** A line without a separator is bad. */
const LEAST_FIELDS = 2;

const NO_PUTS = `Without ${OUTPUT} the stock tool sends Puts. This one bulk loads, so replication and coprocessors see no Puts.`;

const FROM_TABLE = "files follow their family's settings, as the stock tool's do";
const ANY_ROW = 'rows of any size are sorted without MapReduce';
const UNNECESSARY = {
  'importtsv.log.bad.lines': 'bad lines always go to reject files, which the result names',
  'no.strict': 'it lifts a check that stays on, so a family that the table lacks is refused',
  'attributes.seperator': 'attributes do not reach HFiles',
  'hfile.compression': FROM_TABLE,
  'hbase.hfileoutputformat.families.': FROM_TABLE,
  [`${FORMAT}.families.`]: FROM_TABLE,
  [`${FORMAT}.blocksize`]: FROM_TABLE,
  'putsortreducer.row.threshold': ANY_ROW,
  'putcombiner.row.threshold': ANY_ROW,
  'reducer.row.threshold': ANY_ROW,
  [`${FORMAT}.disk.based.sorting.enabled`]: ANY_ROW,
  [`${FORMAT}.extendedcell.enabled`]: ANY_ROW,
  'mapreduce.input.fileinputformat.input.dir.recursive': 'directories are always read to any depth',
};

const NO_POLICY =
  "files are written with the work directory's storage policy, and their blocks stay there until a major compaction";
const NOT_DONE = {
  [LOCALITY_KEY]: NO_LOCALITY,
  'hbase.hfileoutputformat.remote.cluster.': NO_LOCALITY,
  'hbase.hstore.block.storage.policy': NO_POLICY,
  'hbase.hstore.block.storage.policy.': NO_POLICY,
};

type Problem = [reason: string, remedy: string];

const ALL_LINES: Problem = [
  'no line is passed over for its length',
  'Take the long lines out first, and leave it out.',
];
const ALL_FILES: Problem = [
  'all files below the input are read, but for names that start with _ or .',
  'Choose them with a glob in quotes, and leave it out.',
];
/** With any value. Each would change which cells there are. */
const REFUSED: Record<string, Problem> = {
  'mapreduce.input.linerecordreader.line.maxlength': ALL_LINES,
  'mapred.linerecordreader.maxlength': ALL_LINES,
  'mapreduce.input.pathFilter.class': ALL_FILES,
  'mapred.input.pathFilter.class': ALL_FILES,
  credentials_location: [
    "Hadoop's token files are not read",
    'Leave it out, and log in with Kerberos.',
  ],
};
const REFUSED_IF_TRUE: Record<string, Problem> = {
  'mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs': ALL_FILES,
  [`${FORMAT}.compaction.exclude`]: [
    'files are never kept out of minor compactions',
    'Set it to false.',
  ],
};

export const IMPORTER_SYNTAX: Syntax = { operands: ['TABLE', 'INPUT'], switches: [] };

export function run(words: string[], flags: StartFlags): Promise<number> {
  const args = parseStockArguments(words, IMPORTER_SYNTAX);
  const ours = valuesOf(importOptions, flags);
  return runStock('importtsv', args, flags, (keys) => ({
    ...toImportInput(args, keys, ours),
    ...ours,
  }));
}

/** @param flags our own options, which win over the keys */
export function toImportInput(
  { operands: [table, input] }: StockArguments,
  keys: StockKeys,
  flags: Partial<ImportInput>,
): ImportInput {
  keys.unnecessary(UNNECESSARY);
  keys.ignored(NOT_DONE);
  keys.leaveToWorker(
    `${FORMAT}.compression`,
    `${FORMAT}.datablock.encoding`,
    'hbase.hregion.max.filesize',
  );
  for (const [key, problem] of Object.entries(REFUSED)) {
    if (keys.verbatim(key)) keys.refuse(key, ...problem);
  }
  for (const [key, problem] of Object.entries(REFUSED_IF_TRUE)) {
    if (keys.flag(key)) keys.refuse(key, ...problem);
  }
  const skipsBadLines = keys.flag('importtsv.skip.bad.lines', true);
  return {
    inputs: [hadoopPath(input)],
    table,
    output: outputOf(keys, flags),
    ...mappingOf(keys, flags),
    format: 'tsv',
    separator: separatorOf(keys),
    recordSeparator: recordSeparatorOf(keys),
    timestamp: keys.wholeNumber('importtsv.timestamp', 0),
    maxBadRows: skipsBadLines ? Number.MAX_SAFE_INTEGER : 0,
    createTable: keys.yes('create.table', true),
    dryRun: isDryRun(keys, skipsBadLines),
  };
}

function outputOf(keys: StockKeys, flags: Partial<ImportInput>): string | undefined {
  const output = keys.text(OUTPUT);
  if (output === undefined && flags.output === undefined) {
    // A shell variable that is not set must not turn a command that only writes into one that loads.
    if (keys.verbatim(OUTPUT) === undefined) keys.say(NO_PUTS);
    else keys.refuse(OUTPUT, 'it is empty', 'Name a directory, or leave it out to load.');
  }
  return output && hadoopPath(output);
}

function mappingOf(
  keys: StockKeys,
  flags: Partial<ImportInput>,
): Pick<ImportInput, 'columns' | 'minFields' | 'skipEmpty'> {
  const ours = (['mapper', 'rowKey', 'row'] as const).find((name) => flags[name]);
  if (ours) {
    const reason = `${flagOf(ours)} takes its place`;
    keys.unnecessary({ [COLUMNS]: reason, [MAPPER]: reason });
    return { skipEmpty: keys.flag(SKIP_EMPTY) };
  }
  const mapper = keys.text(MAPPER) ?? PUT_MAPPER;
  if (mapper !== PUT_MAPPER && mapper !== TEXT_MAPPER) {
    const remedy = 'Write the mapper in JavaScript, and pass --mapper and --mappers.';
    keys.refuse(MAPPER, 'no Java code runs', remedy);
  }
  const skipEmpty = keys.flag(SKIP_EMPTY);
  if (skipEmpty && mapper === TEXT_MAPPER) {
    keys.note(SKIP_EMPTY, 'does not count with TsvImporterTextMapper, as for the stock tool');
  }
  const listed = keys.text(COLUMNS);
  const spec = flags.columns ?? listed;
  if (spec === undefined) {
    keys.refuse(COLUMNS, 'it is missing', `Give it, as in -D${COLUMNS}=HBASE_ROW_KEY,d:name.`);
    return {};
  }
  const columns = parseColumns(spec);
  // The stock tool needs these fields, and then leaves them out of its HFiles.
  const lost = mapper === PUT_MAPPER ? [ATTRIBUTES, TTL] : [ATTRIBUTES];
  for (const column of lost.filter((name) => columns.includes(name))) {
    const otherwise = column === TTL ? `. With ${MAPPER}=${TEXT_MAPPER} it is stored` : '';
    keys.note(
      COLUMNS,
      `has ${column}, which the stock tool's HFiles lack and so do ours${otherwise}`,
    );
  }
  const kept = columns.map((column) => (lost.includes(column) ? IGNORED : column));
  const problem = problemInColumns(kept);
  if (problem) keys.refuse(COLUMNS, problem, 'Correct it; a column named - ignores its field.');
  return {
    columns: kept.join(','),
    minFields: fieldsNeeded(columns, Math.max(LEAST_FIELDS, columns.indexOf(ATTRIBUTES) + 1)),
    skipEmpty: skipEmpty && mapper !== TEXT_MAPPER,
  };
}

function separatorOf(keys: StockKeys): string | undefined {
  const separator = keys.verbatim(SEPARATOR);
  if (separator === '') keys.refuse(SEPARATOR, 'it is empty', 'Give one byte, in quotes.');
  return separator;
}

/** Hadoop knows no escapes in it, so each byte is spelled out. */
function recordSeparatorOf(keys: StockKeys): string | undefined {
  const bytes = Buffer.from(keys.verbatim('textinputformat.record.delimiter') ?? '');
  return bytes.toString('hex').replace(/../g, '\\x$&') || undefined;
}

function isDryRun(keys: StockKeys, skipsBadLines: boolean): boolean {
  if (!keys.flag(DRY_RUN)) return false;
  if (skipsBadLines) {
    keys.note(DRY_RUN, 'reads only a sample here, and so does not count the bad lines');
  } else {
    keys.refuse(
      DRY_RUN,
      'a dry run reads only a sample, so it would pass bad lines elsewhere',
      `Leave it out: with ${OUTPUT}, a real run writes HFiles and loads nothing.`,
    );
  }
  return true;
}
