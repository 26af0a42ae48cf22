import { importOptions } from '../../contract/options';
import { invalidInput } from '../../lib/errors';
import { valuesOf } from '../options/flags';
import { runJob, type StartFlags } from '../session/run-job';

export function run(operands: string[], flags: StartFlags): Promise<number> {
  const [inputs, table] = [operands.slice(0, -1), operands.at(-1)!];
  if (inputs.length === 0) {
    const reason = 'it needs at least one input, and then the table';
    throw invalidInput('import', reason, 'Add --help for the usage.');
  }
  return runJob({ inputs, table, ...valuesOf(importOptions, flags) }, flags);
}
