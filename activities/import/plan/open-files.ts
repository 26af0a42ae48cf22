// The length of a file that is open for writing counts only its finished blocks. Its length and
// time change when it is closed, so the question comes first and the look at its status second.
import { BulkLoadError } from '../../../lib/errors';
import { count } from '../../../lib/text';
import { mapCalls, type CheckContext, type StepContext } from '../../common/context';
import { hasWriter } from '../../common/source-files';
import type { ImportFile } from '../../journal';
import { assertSame, sourceChanged } from '../input-file';
import type { FoundFile } from './walk';

/** Leaves out, as problems, the files that are being written or have changed since the listing. */
export async function onlyFinished(
  context: CheckContext,
  found: FoundFile[],
): Promise<FoundFile[]> {
  const { signal, findings } = context;
  context.report(`Looking for writers of ${count(found.length, 'file')}`);
  const checked = await mapCalls(found, (file) =>
    findings.check(() => assertFinished(file, signal)),
  );
  return checked.filter((file) => file !== undefined);
}

/** Throws `SourceChanged` if the file is being written, or has changed since the listing. */
export async function assertFinished<F extends FoundFile>(
  file: F,
  signal: AbortSignal,
): Promise<F> {
  const { uri: name, identity, status } = file;
  if (await hasWriter(file, signal)) {
    throw new BulkLoadError('SourceChanged', {
      subject: name,
      reason: 'it is still open for writing, so its last rows may be missing or cut short',
      remedy:
        'Import it once its writer has closed it. If the writer has died, close it with hdfs debug recoverLease, and check its last row.',
    });
  }
  await assertSame(file, { ...status, name, identity }, signal);
  return file;
}

/** Throws `SourceChanged` if a file of the plan has changed, or is open for an append. */
export async function assertStillFinished(
  { cluster, signal }: StepContext,
  file: ImportFile,
): Promise<void> {
  if (file.upload) return;
  const location = await cluster.fileSystems.resolve(file.name, signal);
  if (await hasWriter(location, signal)) throw sourceChanged(file.name, 'open for writing');
  await assertSame(location, file, signal);
}
