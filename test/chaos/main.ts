// Loads under faults on a real cluster. docs/sandbox.md describes the method.
import { Option, program } from 'commander';
import { positiveInteger } from '../../cli/options/parsers';
import { shellWord } from '../../lib/text';
import { startSandbox } from '../support/servers';
import { CHAOS_MODE, COMMANDS, runChaos } from './chaos';
import { FAULTS } from './faults';

// The daemons are restarted too often to earn back the optimizing compiler.
process.env.JDK_JAVA_OPTIONS ??= '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

const KINDS = Object.keys(FAULTS);

program
  .name('npm run chaos --')
  .option('--loads <n>', 'how many loads a fault must hit', positiveInteger, 100)
  .option('--seed <n>', 'decides the faults and their moments', positiveInteger, 1)
  .option('--from <n>', "the first load's number, to repeat one that failed", positiveInteger, 1)
  .addOption(
    new Option('--kinds <kinds...>', 'the faults to use').choices(KINDS).default(KINDS, 'all'),
  )
  .addOption(
    new Option('--commands <commands...>', 'what to run')
      .choices(Object.keys(COMMANDS))
      .default(Object.keys(COMMANDS), 'all'),
  )
  .option('--stock-waits', "HBase's, HDFS's and the loader's own timeouts")
  .action(async ({ stockWaits, ...options }) => {
    const name = stockWaits ? 'chaos-stock' : 'chaos';
    const { sandbox, stop } = await startSandbox({ ...CHAOS_MODE, stockWaits }, name);
    try {
      const { hits, ...rest } = await runChaos(sandbox, { ...options, log: console.error });
      console.log(`Seed ${options.seed}: ${options.loads} loads lost and repeated nothing.`);
      console.table(Object.fromEntries(options.kinds.map((kind) => [kind, hits[kind] ?? {}])));
      console.log(JSON.stringify(rest, undefined, 2));
    } catch (error) {
      console.error(error);
      console.error(
        `The sandbox is left running. To remove it:\n  npm run cli -- sandbox down --dir ${shellWord(sandbox.dir)}`,
      );
      process.exit(1);
    }
    await stop();
  })
  .parseAsync();
