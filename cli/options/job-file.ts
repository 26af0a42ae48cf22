import { readFileSync, statSync } from 'node:fs';
import { invalidInput, messageOf } from '../../lib/errors';
import { formatBytes } from '../../lib/text';

/** Temporal takes no larger payload. */
const MAX_JOB_BYTES = 2_000_000;

/** The fields that `--job` gives. They are checked with the flags, as one input. */
export function readJobFile(file: string | undefined, command: 'load' | 'import'): object {
  if (file === undefined) return {};
  const refuse = (reason: string, remedy: string, cause?: unknown): never => {
    throw invalidInput(`--job ${file}`, reason, remedy, cause);
  };
  const asJson = `Write one JSON object in UTF-8, as schemas/${command === 'load' ? 'bulk-load' : 'import'}-input.json describes.`;
  let job: unknown;
  try {
    const text =
      statSync(file).size <= MAX_JOB_BYTES &&
      new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    job = text === false ? undefined : JSON.parse(text);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).syscall) {
      refuse(`it cannot be read (${messageOf(cause)})`, 'Give a file on this machine.', cause);
    }
    refuse(`it is not JSON in UTF-8 (${messageOf(cause)})`, asJson, cause);
  }
  if (job === undefined) refuse(`it has more than ${formatBytes(MAX_JOB_BYTES)}`, asJson);
  if (typeof job !== 'object' || job === null || Array.isArray(job)) {
    return refuse('it is not an object', asJson);
  }
  const [field, other] = command === 'load' ? ['inputs', 'import'] : ['source', 'load'];
  if (field in job) {
    refuse(
      `it has "${field}", which is a field of ${other}`,
      `Run hbase-bulkload ${other} with it.`,
    );
  }
  // Editors find a file's schema by that key.
  return Object.fromEntries(Object.entries(job).filter(([name]) => name !== '$schema'));
}
