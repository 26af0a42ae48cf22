import { BulkLoadError } from '../../lib/errors';
import { runToResult, type Flags } from './load';

export async function run(operands: string[], flags: Flags): Promise<number> {
  if (operands.length < 2) {
    throw new BulkLoadError('InvalidInput', {
      subject: 'import',
      reason: 'it needs at least one input, and then the table',
      remedy: 'Add --help for the usage.',
    });
  }
  return runToResult({ inputs: operands.slice(0, -1), table: operands.at(-1)!, ...flags });
}
