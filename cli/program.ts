import { Command, Option } from 'commander';
import { DEFAULT_TASK_QUEUE } from '../contract/names';
import {
  confOption,
  defineOption,
  hfileOptions,
  jsonOption,
  limitOptions,
  loadOptions,
  mappersOption,
  positiveInteger,
  profileOption,
  temporalOptions,
  textOptions,
  workDirOption,
  workOptions,
} from './options/options';
import { sandboxModeOptions } from './options/sandbox-options';
import { workerOptions } from './options/worker-options';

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
    .action(action(() => import('./commands/load.js')));
  for (const option of [...hfileOptions(), ...loadOptions()]) load.addOption(option);

  const importing = program
    .command('import')
    .description('sort TSV or CSV into HFiles and load them into TABLE; safe to repeat')
    .usage('[options] <input...> <table>')
    .argument('<input...>', 'files, directories or quoted globs, and last the table')
    .action(action(() => import('./commands/import.js')));
  for (const option of [...textOptions(), ...loadOptions()]) importing.addOption(option);

  for (const [tool, operands, description, options] of [
    [
      'completebulkload',
      '<dir> <table> [-loadTable]',
      "load, with the arguments and defaults of HBase's tool",
      hfileOptions(),
    ],
    [
      'importtsv',
      '-Dimporttsv.columns=SPEC -Dimporttsv.bulk.output=DIR <table> <input>',
      "write HFiles, with the arguments and defaults of HBase's tool",
      textOptions(),
    ],
  ] as const) {
    // Hadoop's options have one dash and long names, so they reach the command among its arguments.
    const command = program
      .command(tool)
      .summary(description)
      .description(`${description}. The options below win over its keys.`)
      .usage(`[options] [-Dkey=value]... [-conf FILE]... [-fs URI] ${operands}`)
      .argument('[arguments...]')
      .allowUnknownOption()
      .action(action(async () => ({ run: (await import('./stock/run.js'))[tool] })));
    for (const option of [...options, ...loadOptions()]) {
      if (option.short !== '-D') command.addOption(option);
    }
  }

  const status = program
    .command('status')
    .description('show a load, or list the recent ones')
    .argument('[id]', 'as printed by load or import')
    .action(action(() => import('./commands/status.js')));
  for (const option of [...temporalOptions(), jsonOption()]) status.addOption(option);

  const accept = new Option('--accept', 'count the files reported as unconfirmed as loaded');
  const discard = new Option('--discard', 'also remove the files that are not loaded');
  for (const [verb, description, options] of [
    [
      'retry',
      'try a stuck, failed or cancelled load again, and wait for it',
      [accept, mappersOption(), ...workOptions()],
    ],
    ['pause', 'start no more activities of a load', [...temporalOptions(), jsonOption()]],
    ['resume', 'lift a pause, and wait for the load', [mappersOption(), ...workOptions()]],
    [
      'tune',
      "change a running load's limits",
      [...limitOptions(), ...temporalOptions(), jsonOption()],
    ],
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
      .action(action(async () => ({ run: (await import('./session/act-on-job.js'))[verb] })));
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
