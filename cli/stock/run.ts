import type { AnyInput } from '../../contract/activities';
import type { ImportInput } from '../../contract/types';
import { tell } from '../output/output';
import { parseStockArguments, type StockArguments } from './arguments';
import { LOADER_SYNTAX, toLoadInput } from '../commands/completebulkload';
import { IMPORTER_SYNTAX, toImportInput } from '../commands/importtsv';
import { StockKeys } from './keys';
import { configuredTemporal } from '../temporal/settings';
import { runToResult, type Flags } from '../commands/load';

export function completebulkload(words: string[], flags: Flags): Promise<number> {
  const args = parseStockArguments(words, LOADER_SYNTAX);
  return run('completebulkload', args, flags, (keys) => toLoadInput(args, keys));
}

export function importtsv(words: string[], flags: Flags & Partial<ImportInput>): Promise<number> {
  const args = parseStockArguments(words, IMPORTER_SYNTAX);
  return run('importtsv', args, flags, (keys) => toImportInput(args, keys, flags));
}

function run(
  tool: string,
  args: StockArguments,
  flags: Flags,
  translate: (keys: StockKeys) => AnyInput,
): Promise<number> {
  const keys = new StockKeys(args, flags.conf, !configuredTemporal({ profile: flags.profile }));
  const input = translate(keys);
  const { notes, overrides } = keys.conclude(tool);
  for (const note of notes) tell(`Note: ${note}`);
  return runToResult({ ...input, ...flags, D: overrides });
}
