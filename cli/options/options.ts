import { InvalidArgumentError, Option } from 'commander';
import type { SettingsOptions } from '../../lib/settings';
import type { Level } from '../../worker/standalone';
import { DEFAULT_LIMITS, DEFAULT_STUCK_MINUTES } from '../../contract/limits';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';

export interface ClusterFlags {
  conf?: string[];
  D?: Record<string, string>;
}
export interface TemporalFlags {
  profile?: string;
  dataConverter?: string;
}
export interface JsonFlag {
  json?: boolean;
}
export interface LogFlag {
  logLevel: Level;
}

export function settingsOptions({ conf, D }: ClusterFlags): SettingsOptions {
  return { confDirs: conf, overrides: D };
}

export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Gathers repeated `NAME=VALUE` arguments. */
export function collectPairs(text: string, earlier: [string, string][] = []): [string, string][] {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return [...earlier, [text.slice(0, equals), text.slice(equals + 1)]];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number in digits.');
  return Number(text);
}

function decimal(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text))
    throw new InvalidArgumentError('Give a number such as 5 or 0.5.');
  return Number(text);
}

export const limitOptions = (): Option[] => [
  new Option(
    '--concurrency <n>',
    `most activities at once (at first: ${DEFAULT_LIMITS.concurrency})`,
  ).argParser(positiveInteger),
  new Option(
    '--concurrency-per-server <n>',
    `most calls at once per RegionServer (at first: ${DEFAULT_LIMITS.concurrencyPerServer})`,
  ).argParser(positiveInteger),
  new Option(
    '--max-megabytes-per-second <n>',
    'most that copying and cutting write (at first: 0, no limit)',
  ).argParser(decimal),
];

/** For a source of HFiles. */
export const hfileOptions = (): Option[] => [
  new Option('--keep-source', 'copy the files instead of moving them'),
  new Option('--region-dirs', "the source holds region/family/file, as a table's directory does"),
  new Option('--skip-unknown-families', 'leave the files of families that the table lacks'),
  new Option('--create-table', 'create a missing table to fit the files'),
];

/** For inputs of text. */
export const textOptions = (): Option[] => [
  new Option('--columns <spec>', 'what each field is, as in HBASE_ROW_KEY,d:name,-'),
  new Option('--header', 'the first record of each file holds names'),
  new Option('--row-key <name>', "with --header: the row key's column"),
  new Option('--family <family>', 'with --row-key: the family of the other columns'),
  new Option('--ignore <name>', 'with --row-key: leave this column out; repeatable').argParser(
    collect,
  ),
  new Option('--mapper <name>', 'have this mapper turn records into cells'),
  mappersOption(),
  new Option('--format <tsv|csv>', 'csv has quoting (default: by the extension)').argParser(
    (text) => text.toLowerCase(),
  ),
  new Option('--separator <byte>', 'such as ; or \\x01 (default: a tab, or a comma for csv)'),
  new Option('--encoding <name>', 'such as utf-16le or windows-1252; cells get UTF-8'),
  new Option('--skip-lines <n>', 'pass over lines at the top of each file').argParser(wholeNumber),
  new Option('--skip-empty', 'make no cell of an empty value'),
  new Option('--min-fields <n>', 'let a row end after this many fields (default: all)').argParser(
    positiveInteger,
  ),
  new Option('--timestamp <ms>', 'for cells without their own (default: now)').argParser(
    wholeNumber,
  ),
  new Option('--max-bad-rows <n>', 'send this many rows to reject files (default: 0)').argParser(
    wholeNumber,
  ),
  new Option('--output <dir>', 'write the HFiles to this new HDFS directory, and load nothing'),
  new Option('--create-table', 'create a missing table, split by a sample of the keys'),
];

/** What `load` and `import` both take. */
export const loadOptions = (): Option[] => [
  new Option('--require-success', 'refuse a directory without a _SUCCESS marker'),
  new Option('--dry-run', 'run the checks and print the plan'),
  new Option('--key <key>', 'make this a new load, even of files that were loaded before'),
  workDirOption(),
  new Option('--verify', 'take a checksum of every cell, and compare the table afterwards'),
  new Option('--compact', 'ask for one major compaction afterwards'),
  new Option('--fail-when-stuck', 'fail instead of waiting for a person'),
  new Option(
    '--stuck-after-minutes <n>',
    `how long to retry without progress (default: ${DEFAULT_STUCK_MINUTES})`,
  ).argParser(decimal),
  new Option('--search-attributes', 'set HBaseTable and HBaseLoadState, which must be registered'),
  new Option('--detach', 'start the load and return; needs a Temporal address'),
  ...limitOptions(),
  ...workOptions(),
];

export const mappersOption = (): Option =>
  new Option('--mappers <file>', 'a JavaScript module that exports mappers by name');

export const workDirOption = (): Option =>
  new Option('--work-dir <dir>', 'HDFS directory for journals (default: ~/.hbase-bulkload)');

/** For a command that needs a worker, which with the embedded Temporal is the command itself. */
export const workOptions = (): Option[] => [
  new Option('--cluster <name>', "which of the worker's clusters to use"),
  new Option('--task-queue <name>', `the workers' task queue (default: ${DEFAULT_TASK_QUEUE})`),
  confOption(),
  defineOption(),
  ...temporalOptions(),
  logLevelOption('error'),
  jsonOption(),
];

export const confOption = (): Option =>
  new Option(
    '--conf <dir>',
    'directory of site XML files; repeatable (default: HBASE_CONF_DIR and HADOOP_CONF_DIR)',
  ).argParser(collect);

export const defineOption = (): Option =>
  new Option('-D <key=value>', 'override a setting; repeatable').argParser(
    (text, earlier: Record<string, string> = {}) => ({
      ...earlier,
      ...Object.fromEntries(collectPairs(text)),
    }),
  );

export const profileOption = (): Option =>
  new Option('--profile <name>', 'Temporal profile, as for the temporal command');

/** For a command that reads or writes a load's payloads. */
export const temporalOptions = (): Option[] => [
  profileOption(),
  new Option(
    '--data-converter <file>',
    "a JavaScript module that exports the workers' dataConverter",
  ),
];

export const jsonOption = (): Option => new Option('--json', 'print the result as one JSON object');

export const logLevelOption = (fallback: Level): Option =>
  new Option('--log-level <level>', "least severe of the worker's logs to print")
    .choices(['trace', 'debug', 'info', 'warn', 'error'])
    .default(fallback);
