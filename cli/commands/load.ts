import { loadOptions } from '../../contract/options';
import type { BulkLoadInput } from '../../contract/types';
import { invalidInput } from '../../lib/errors';
import { valuesOf } from '../options/flags';
import { readJobFile } from '../options/job-file';
import { runJob, type StartFlags } from '../session/run-job';

export function run(
  source: string | undefined,
  table: string | undefined,
  flags: StartFlags,
): Promise<number> {
  return runJob(inputOf(source, table, flags), flags);
}

export function inputOf(
  source: string | undefined,
  table: string | undefined,
  flags: StartFlags,
): BulkLoadInput {
  const operands = source === undefined && flags.job !== undefined ? undefined : { source, table };
  if (operands && table === undefined) {
    throw invalidInput(
      'load',
      'it needs the source, and then the table',
      'Add --help for the usage.',
    );
  }
  const input = { ...readJobFile(flags.job, 'load'), ...operands, ...valuesOf(loadOptions, flags) };
  return input as BulkLoadInput;
}
