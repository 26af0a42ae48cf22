import { importOptions } from '../../contract/options';
import type { ImportInput } from '../../contract/types';
import { invalidInput } from '../../lib/errors';
import { valuesOf } from '../options/flags';
import { readJobFile } from '../options/job-file';
import { runJob, type StartFlags } from '../session/run-job';

export function run(words: string[], flags: StartFlags): Promise<number> {
  return runJob(inputOf(words, flags), flags);
}

export function inputOf(words: string[], flags: StartFlags): ImportInput {
  const isInFile = words.length === 0 && flags.job !== undefined;
  if (words.length < 2 && !isInFile) {
    const reason = 'it needs at least one input, and then the table';
    throw invalidInput('import', reason, 'Add --help for the usage.');
  }
  const input = {
    inputs: [],
    ...readJobFile(flags.job, 'import'),
    ...(!isInFile && { inputs: words.slice(0, -1), table: words.at(-1) }),
    ...valuesOf(importOptions, flags),
  };
  return input as ImportInput;
}
