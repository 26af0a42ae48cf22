import type { FileReport } from '../../../contract/types';
import { count } from '../../../lib/text';
import type { OpenContext } from '../../common/job/open-job';
import { identityOf, type SourceFile } from '../../common/source-files';
import type { LoadedReceipt } from '../../journal';

/** A file that is still in the source, although an earlier run loaded a copy of it. */
interface Repeat {
  file: SourceFile;
  receipt: LoadedReceipt;
}

export function setAsideRepeats<F extends SourceFile>(
  files: F[],
  receipts: LoadedReceipt[],
): { candidates: F[]; repeats: Repeat[] } {
  // Behind a router, files in two namespaces can share a fileId. A receipt lists its inputs first.
  const listing = new Map(
    receipts.flatMap((receipt) =>
      receipt.identities.map((id, index) => [`${id} ${receipt.files[index]!.sizeBytes}`, receipt]),
    ),
  );
  const receiptOf = (file: F): LoadedReceipt | undefined =>
    listing.get(`${identityOf(file)} ${file.status.sizeBytes}`);
  return {
    candidates: files.filter((file) => !receiptOf(file)),
    repeats: files.flatMap((file) => {
      const receipt = receiptOf(file);
      return receipt ? { file, receipt } : [];
    }),
  };
}

/** A kept file would repeat the cells that a discarded load had already put into the table. */
export function checkDiscarded(
  { history, findings }: OpenContext,
  source: string,
  files: SourceFile[],
): void {
  const touched = new Set(
    history.flatMap(({ receipt }) => (receipt.outcome === 'discarded' ? receipt.identities : [])),
  );
  const again = files.filter((file) => touched.has(identityOf(file)));
  if (again.length === 0) return;
  findings.problem(
    source,
    `a load that was discarded had already loaded cells of ${count(again.length, 'file')} in it, such as ${again[0]!.path}`,
    'Remove those files, or pass --key with a new value to load those cells a second time.',
  );
}

export function reportOfRepeat({ file, receipt }: Repeat): FileReport {
  const reason = `already loaded at ${receipt.finishedAt}`;
  return { path: file.path, outcome: 'skipped', sizeBytes: file.status.sizeBytes, reason };
}
