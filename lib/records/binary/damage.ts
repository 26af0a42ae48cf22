import { hasCode, messageOf } from '../../errors';
import { formatBytes } from '../../text';
import { BadValue } from '../../values/types';
import { FileFault } from '../types';

/** The most that one page, block or dictionary may hold. */
export const MAX_BLOCK_BYTES = 256 * 1024 * 1024;
/** What is read first from the end of a file, and the most that its footer may hold. */
export const [USUAL_FOOTER_BYTES, MAX_FOOTER_BYTES] = [64 * 1024, 64 * 1024 * 1024];

/** A file breaks its format's rules. The message is a clause. */
export class Damage extends Error {}

/** A sound file that we do not read. */
export class Refusal extends Error {
  constructor(
    reason: string,
    readonly remedy: string,
  ) {
    super(reason);
  }
}

export function damaged(reason: string, cause?: unknown): never {
  throw new Damage(reason, { cause });
}

export function encrypted(): Refusal {
  return new Refusal(
    'it is encrypted',
    'Write a copy without encryption, with a job that has the keys.',
  );
}

/** Each becomes an object, though it may take only a byte or two. */
export function tooManyParts(): Refusal {
  return new Refusal(
    'its metadata has too many parts',
    'If the file is not damaged, write it again as several files.',
  );
}

/** To be called before anything of that size is allocated. */
export function checkSize(what: string, sizeBytes: number, limitBytes = MAX_BLOCK_BYTES): number {
  if (!Number.isInteger(sizeBytes) || sizeBytes < 0) damaged(`${what} has no valid size`);
  if (sizeBytes <= limitBytes) return sizeBytes;
  throw new Refusal(
    `${what} claims ${formatBytes(sizeBytes)}, above the limit of ${formatBytes(limitBytes)}`,
    'If the file is not damaged, write it again with smaller pages or blocks.',
  );
}

/** Runs a library on bytes of a file. Load it first: failing to load says nothing of the file. */
export function parsing<T>(what: string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    if (error instanceof Damage || error instanceof Refusal) throw error;
    return damaged(`${what} cannot be decoded`, error);
  }
}

/** Says what an error means for the file. Those of the file system and of cancelling stay. */
export function blameFile(name: string, what: string, cause: unknown): unknown {
  if (cause instanceof Refusal) {
    return new FileFault('BadRows', {
      subject: name,
      reason: cause.message,
      remedy: cause.remedy,
    });
  }
  const detail = describeDamage(cause);
  if (detail === undefined) return cause;
  const [reason, remedy] = [
    `its ${what} data is damaged (${detail})`,
    'Restore it or produce it again.',
  ];
  return new FileFault('BadRows', { subject: name, reason, remedy, cause });
}

function describeDamage(error: unknown): string | undefined {
  if (error instanceof Damage) return error.message;
  if (error instanceof BadValue) return `a value ${error.message}`;
  // The codecs are those of HFiles.
  if (hasCode(error, 'CorruptHFile', 'Unsupported')) {
    return error.reason.replace(/^corrupt.*?: /, '');
  }
  const { code = '' } = error as NodeJS.ErrnoException;
  if (code === 'ERR_BUFFER_TOO_LARGE') return 'a block is larger than it claims';
  return /^(Z_|ERR__ERROR_)/.test(String(code)) ? messageOf(error) : undefined;
}
