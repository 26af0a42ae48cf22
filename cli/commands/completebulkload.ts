// The arguments and keys of HBase's BulkLoadHFilesTool.
import { MAX_CONCURRENCY } from '../../contract/limits';
import { loadOptions } from '../../contract/options';
import type { BulkLoadInput } from '../../contract/types';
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

const FAIL_IF_SPLIT = 'hbase.loadincremental.fail.if.need.split.hfile';
const RETRIED = 'failed calls are always retried, for as long as --stuck-after-minutes says';

const UNNECESSARY = {
  'hbase.loadincremental.validate.hfile': 'the end of every file is always checked',
  'hbase.mapreduce.bulkload.assign.sequenceNumbers':
    'HBase assigns them to staged files whatever it says',
  'hbase.mapreduce.bulkload.by.family': "a region's families are always loaded together",
  'hbase.bulkload.retries.retryOnIOException': RETRIED,
  'hbase.client.retries.number': RETRIED,
};

export const LOADER_SYNTAX: Syntax = { operands: ['DIR', 'TABLE'], switches: ['-loadTable'] };

export function run(words: string[], flags: StartFlags): Promise<number> {
  const args = parseStockArguments(words, LOADER_SYNTAX);
  const ours = valuesOf(loadOptions, flags);
  return runStock('completebulkload', args, flags, (keys) => ({
    ...toLoadInput(args, keys),
    ...ours,
  }));
}

export function toLoadInput(
  { operands, switches }: StockArguments,
  keys: StockKeys,
): BulkLoadInput {
  const [dir, table] = operands;
  keys.unnecessary(UNNECESSARY);
  keys.ignored({ [LOCALITY_KEY]: NO_LOCALITY });
  keys.leaveToWorker(
    'hbase.mapreduce.bulkload.max.hfiles.perRegion.perFamily',
    'hbase.bulkload.retries.number',
  );
  if (keys.flag(FAIL_IF_SPLIT)) {
    const reason =
      'a file that crosses regions is always cut, also when one splits during the load';
    keys.refuse(FAIL_IF_SPLIT, reason, 'Set it to false. --dry-run shows what would be cut.');
  }
  const regionDirs = switches.has('-loadTable');
  if (regionDirs && keys.verbatim('create.table')?.toLowerCase() === 'yes') {
    keys.note('create.table', 'does not count with -loadTable, as for the stock tool');
  }
  const threads = keys.wholeNumber('hbase.loadincremental.threads.max', 1);
  return {
    source: hadoopPath(dir),
    table,
    regionDirs,
    createTable: !regionDirs && keys.yes('create.table', true),
    keepSource: keys.flag('always.copy.files'),
    skipUnknownFamilies: keys.yes('ignore.unmatched.families'),
    concurrency: threads && Math.min(threads, MAX_CONCURRENCY),
  };
}
