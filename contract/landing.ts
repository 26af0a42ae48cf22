import { invalidInput } from '../lib/errors';
import { isLocalSpelling } from '../lib/fs/spelling';
import { flagOf } from '../lib/text';
import type { AnyInput } from './activities';
import { isImport, sourceOf } from './names';
import { landingOptions } from './options';

/** Refuses the options that a landing directory rules out, and those that need one. */
export function checkLanding(input: AnyInput): void {
  if (!input.landing) {
    const given = (Object.keys(landingOptions) as (keyof typeof landingOptions)[]).find(
      (name) => input[name] !== undefined,
    );
    if (given)
      throw invalidInput(flagOf(given), 'it needs --landing', 'Add that, or leave it out.');
    return;
  }
  if (isImport(input) && input.inputs.length > 1) {
    throw invalidInput('--landing', 'it takes one directory', 'Run an import for each.');
  }
  if (isImport(input) && input.output !== undefined) {
    throw invalidInput('--output', 'it is written once, so it does not go with --landing');
  }
  const local = [sourceOf(input), input.archive, input.quarantine].find(
    (path) => path !== undefined && isLocalSpelling(path),
  );
  if (local) {
    const reason = 'with --landing a worker reads and moves the files, and it uses no local disk';
    throw invalidInput(local, reason, 'Use directories on HDFS, and put the files there.');
  }
}
