import type { FileReport } from '../../../contract/types';
import { count } from '../../../lib/text';
import type { Findings } from '../../common/findings';
import type { IndexedRun } from '../../common/job/job-history';
import { identityOf, type SourceFile } from '../../common/source-files';
import { identitiesOf } from '../../journal';

/** A file that is still in the source, although an earlier run loaded a copy of it. */
interface Repeat {
  file: SourceFile;
  run: IndexedRun;
}

export function setAsideRepeats<F extends SourceFile>(
  files: F[],
  runs: IndexedRun[],
): { candidates: F[]; repeats: Repeat[] } {
  // Behind a router, files in two namespaces can share a fileId.
  const listing = new Map(
    runs
      .filter(({ receipt }) => receipt.outcome === 'loaded')
      .flatMap((run) => run.files.map((file) => [`${file.identity} ${file.sizeBytes}`, run])),
  );
  const runOf = (file: F): IndexedRun | undefined =>
    listing.get(`${identityOf(file)} ${file.status.sizeBytes}`);
  return {
    candidates: files.filter((file) => !runOf(file)),
    repeats: files.flatMap((file) => {
      const run = runOf(file);
      return run ? { file, run } : [];
    }),
  };
}

/** A kept file would repeat the cells that a discarded load had already put into the table. */
export function checkDiscarded(
  findings: Findings,
  runs: IndexedRun[],
  source: string,
  files: SourceFile[],
): void {
  const touched = new Set(
    runs.filter(({ receipt }) => receipt.outcome === 'discarded').flatMap(identitiesOf),
  );
  const again = files.filter((file) => touched.has(identityOf(file)));
  if (again.length === 0) return;
  findings.problem(
    source,
    `a load that was discarded had already loaded cells of ${count(again.length, 'file')} in it, such as ${again[0]!.path}`,
    'Remove those files, or pass --key with a new value to load those cells a second time.',
  );
}

export function reportOfRepeat({ file, run }: Repeat): FileReport {
  const reason = `already loaded at ${run.receipt.finishedAt}`;
  return { path: file.path, outcome: 'skipped', sizeBytes: file.status.sizeBytes, reason };
}
