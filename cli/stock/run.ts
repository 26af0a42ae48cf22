import type { AnyInput } from '../../contract/activities';
import { tell } from '../output/output';
import { runJob, type StartFlags } from '../session/run-job';
import { configuredTemporal } from '../temporal/settings';
import type { StockArguments } from './arguments';
import { StockKeys } from './keys';

/** Runs the job that a stock tool's arguments ask for, and says which of its keys do not count. */
export function runStock(
  tool: string,
  args: StockArguments,
  flags: StartFlags,
  translate: (keys: StockKeys) => AnyInput,
): Promise<number> {
  const keys = new StockKeys(args, flags.conf, !configuredTemporal({ profile: flags.profile }));
  const input = translate(keys);
  const { notes, overrides } = keys.conclude(tool);
  for (const note of notes) tell(`Note: ${note}`);
  return runJob(input, { ...flags, D: overrides });
}
