import type { FileReport } from '../../contract/types';
import { BulkLoadError, type ErrorCode } from '../../lib/errors';
import { count, shorten } from '../../lib/text';

const MAX_LISTED_PROBLEMS = 100;
const MAX_PROBLEM_CHARS = 1500;

export function listProblems(problems: string[]): string {
  const lines = problems.slice(0, MAX_LISTED_PROBLEMS).map((p) => shorten(p, MAX_PROBLEM_CHARS));
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  return lines.map((line) => `\n  - ${line}`).join('');
}

/** Collects what the checks find, so that every problem is reported at once. */
export class Findings {
  readonly problems: string[] = [];
  readonly notices: string[] = [];
  readonly skipped: FileReport[] = [];
  /** Of the errors among the problems. */
  readonly codes = new Set<ErrorCode>();
  private foundNoFiles = false;

  /** @param blameFile takes the faults that `checkFile` finds, which are then no problems */
  constructor(private readonly blameFile?: (uri: string, error: BulkLoadError) => void) {}

  problem(subject: string, reason: string, remedy: string): void {
    this.problems.push(`${subject}: ${reason}. ${remedy}`);
  }

  /** A problem that gets a code of its own if it is the only one. */
  noFiles(source: string, reason: string, remedy: string): void {
    this.foundNoFiles = true;
    this.problem(source, reason, remedy);
  }

  skip(path: string, sizeBytes: number, reason: string): void {
    this.skipped.push({ path, outcome: 'skipped', sizeBytes, reason });
  }

  /**
   * Runs one check. A fault that retrying cannot cure becomes a problem, and gives `undefined`.
   * @param thrownOn codes that do not
   */
  async check<T>(work: () => Promise<T>, thrownOn: ErrorCode[] = []): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof BulkLoadError) || error.retryable || thrownOn.includes(error.code))
        throw error;
      this.problems.push(error.message);
      this.codes.add(error.code);
      return undefined;
    }
  }

  /** The same for a check that is about one file alone. */
  checkFile<T>(uri: string, work: () => Promise<T>): Promise<T | undefined> {
    const { blameFile } = this;
    if (!blameFile) return this.check(work);
    return work().catch((error: unknown) => {
      if (!(error instanceof BulkLoadError) || error.retryable) throw error;
      return void blameFile(uri, error);
    });
  }

  throwIfProblems(source: string, consequence = 'nothing was loaded'): void {
    if (this.problems.length === 0) return;
    throw new BulkLoadError(
      this.foundNoFiles && this.problems.length === 1 ? 'NoFiles' : 'ChecksFailed',
      {
        subject: source,
        reason: `${consequence}, because of ${count(this.problems.length, 'problem')}`,
        listing: listProblems(this.problems.toSorted()),
      },
    );
  }
}
