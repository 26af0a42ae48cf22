import { Command, Option } from 'commander';
import { DEFAULT_TASK_QUEUE } from '../workflows/names';
import {
  collect,
  confOption,
  defineOption,
  jsonOption,
  limitOptions,
  loadOptions,
  mappersOption,
  positiveInteger,
  profileOption,
  wholeNumber,
  workDirOption,
  workOptions,
} from './options';
import { sandboxModeOptions } from './sandbox-options';
import { workerOptions } from './worker-options';

/** The command line. Each command's code loads only when it runs, to keep start-up short. */
export function createProgram(setExitCode: (code: number) => void): Command {
  const action =
    <A extends unknown[]>(code: () => Promise<{ run: (...args: A) => Promise<number> }>) =>
    async (...args: unknown[]): Promise<void> =>
      setExitCode(await (await code()).run(...(args as A)));
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { version } = require('../../package.json') as { version: string };

  const program = new Command('hbase-bulkload')
    .description('Bulk load Apache HBase through durable Temporal workflows.')
    .version(version)
    .showHelpAfterError('Add --help for the usage.')
    .exitOverride();

  const load = program
    .command('load')
    .description('load the HFiles in SOURCE/family/ into TABLE; safe to repeat')
    .argument('<source>', 'a directory on HDFS, or a local one as ./dir or file:///dir')
    .argument('<table>', 'NAME or NAMESPACE:NAME')
    .option('--keep-source', 'copy the files instead of moving them')
    .option('--create-table', 'create a missing table to fit the files')
    .action(action(() => import('./commands/load.js')));
  for (const option of loadOptions()) load.addOption(option);

  const importing = program
    .command('import')
    .description('sort TSV or CSV into HFiles and load them into TABLE; safe to repeat')
    .usage('[options] <input...> <table>')
    .argument('<input...>', 'files, directories or quoted globs, and last the table')
    .option('--columns <spec>', 'what each field is, as in HBASE_ROW_KEY,d:name,-')
    .option('--header', 'the first record of each file holds names')
    .option('--row-key <name>', "with --header: the row key's column")
    .option('--family <family>', 'with --row-key: the family of the other columns')
    .option('--ignore <name>', 'with --row-key: leave this column out; repeatable', collect)
    .option('--mapper <name>', 'have this mapper turn records into cells')
    .addOption(mappersOption())
    .option('--format <tsv|csv>', 'csv has quoting (default: by the extension)', (text) =>
      text.toLowerCase(),
    )
    .option('--separator <byte>', 'such as ; or \\x01 (default: a tab, or a comma for csv)')
    .option('--encoding <name>', 'such as utf-16le or windows-1252; cells get UTF-8')
    .option('--skip-lines <n>', 'pass over lines at the top of each file', wholeNumber)
    .option('--skip-empty', 'make no cell of an empty value')
    .option('--timestamp <ms>', 'for cells without their own (default: now)', wholeNumber)
    .option('--max-bad-rows <n>', 'send this many rows to reject files (default: 0)', wholeNumber)
    .option('--output <dir>', 'write the HFiles to this new HDFS directory, and load nothing')
    .option('--create-table', 'create a missing table, split by a sample of the keys')
    .action(action(() => import('./commands/import.js')));
  for (const option of loadOptions()) importing.addOption(option);

  program
    .command('status')
    .description('show a load, or list the recent ones')
    .argument('[id]', 'as printed by load or import')
    .addOption(profileOption())
    .addOption(jsonOption())
    .action(action(() => import('./commands/status.js')));

  const accept = new Option('--accept', 'count the files reported as unconfirmed as loaded');
  const discard = new Option('--discard', 'also remove the files that are not loaded');
  for (const [verb, description, options] of [
    [
      'retry',
      'try a stuck, failed or cancelled load again, and wait for it',
      [accept, mappersOption(), ...workOptions()],
    ],
    ['pause', 'start no more activities of a load', [profileOption(), jsonOption()]],
    ['resume', 'lift a pause, and wait for the load', [mappersOption(), ...workOptions()]],
    ['tune', "change a running load's limits", [...limitOptions(), profileOption(), jsonOption()]],
    [
      'cancel',
      'stop a load, keeping what it has not loaded',
      [discard, workDirOption(), ...workOptions()],
    ],
    ['verify', "read a finished load's sample cells back", [workDirOption(), ...workOptions()]],
  ] as const) {
    const command = program
      .command(verb)
      .description(description)
      .argument('<id>', 'as printed by load or import')
      .action(action(async () => ({ run: (await import('./commands/steer.js'))[verb] })));
    for (const option of options) command.addOption(option);
  }

  program
    .command('doctor')
    .description('check the settings, Temporal, a worker, ZooKeeper, HBase and HDFS')
    .argument('[table]', 'also check that this table can be loaded')
    .option('--task-queue <name>', "the workers' task queue", DEFAULT_TASK_QUEUE)
    .addOption(workDirOption())
    .addOption(confOption())
    .addOption(defineOption())
    .addOption(profileOption())
    .addOption(jsonOption())
    .action(action(() => import('./commands/doctor.js')));

  const worker = program
    .command('worker')
    .description('run loads for the Temporal server at TEMPORAL_ADDRESS until stopped')
    .action(action(() => import('./commands/worker.js')));
  for (const option of workerOptions()) worker.addOption(option);

  program
    .command('inspect')
    .description('describe an HFile: its trailer, key range, codec, encoding and Bloom filter')
    .argument('<file>', 'a file on HDFS, or a local one as ./file or file:///file')
    .option('--cells [n]', 'also print its cells, or only the first n', positiveInteger)
    .option('--verify', "also check every block's checksums and the order of the cells")
    .addOption(confOption())
    .addOption(defineOption())
    .addOption(jsonOption())
    .action(action(() => import('./commands/inspect.js')));

  program
    .command('ui')
    .description("serve the embedded Temporal's web UI until stopped")
    .argument('[id]', 'print the address of this load')
    .action(action(() => import('./commands/ui.js')));

  const demo = program
    .command('demo')
    .description('import a generated CSV file into the sandbox and read rows back')
    .action(action(() => import('./commands/demo.js')));
  for (const option of sandboxModeOptions()) demo.addOption(option);

  const sandbox = program
    .command('sandbox')
    .description('run a real HBase cluster on this machine; needs Java and Maven');
  for (const [verb, description, options] of [
    ['up', 'start it, and print the settings to use as shell exports', sandboxModeOptions()],
    ['down', 'stop it and delete its data', []],
  ] as const) {
    const command = sandbox
      .command(verb)
      .description(description)
      .option('--dir <dir>', 'where it lives (default: in HBASE_BULKLOAD_HOME)')
      .addOption(jsonOption())
      .action(action(async () => ({ run: (await import('./commands/sandbox.js'))[verb] })));
    for (const option of options) command.addOption(option);
  }
  return program;
}
