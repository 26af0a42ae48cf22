// A RegionServer checks a file as the caller, moves it into the store, and only then opens it as
// itself. If it cannot, the region will not open again; if it cannot write the file, it can never
// archive it. The mode that a file was created with proves nothing, since a default ACL masks it.
import { BulkLoadError } from '../../../lib/errors';
import type { FileStatus } from '../../../lib/fs';
import type { StepContext } from '../../common/context';
import { LOADABLE_MODE } from '../../common/hfile-io';

/** An ACL entry for HBase's user, or for one of its groups, would outrank the mode. */
export function isOpenToAll({ mode, hasAcl }: FileStatus): boolean {
  return (mode & LOADABLE_MODE) === LOADABLE_MODE && !hasAcl;
}

/** Lets every user read and write a file or directory of ours, and checks that it worked. */
export async function openToAll(
  { cluster, signal }: StepContext,
  path: string,
  status: FileStatus,
): Promise<void> {
  if (isOpenToAll(status)) return;
  if (status.hasAcl) await cluster.fs.removeAcl(path, signal);
  await cluster.fs.chmod(path, LOADABLE_MODE, signal);
  const now = await cluster.fs.stat(path, signal);
  if (!now) throw new BulkLoadError('NotFound', { subject: path, reason: 'it has been moved' });
  if (isOpenToAll(now)) return;
  throw new BulkLoadError('PermissionDenied', {
    subject: path,
    reason: `it keeps mode ${now.mode.toString(8)} or its ACL after a chmod to 777, so HBase might not be able to open it`,
    remedy: "Exempt HBase's staging directory from whatever overrides HDFS permissions there.",
  });
}

/** A file in a region's stores that might keep the region from opening again, if there is one. */
export async function findUnreadable(
  { cluster, signal }: StepContext,
  regionDir: string,
): Promise<string | undefined> {
  const { fs } = cluster;
  const hbaseUser = (await fs.stat(regionDir, signal))?.owner;
  for (const store of await fs.list(regionDir, signal)) {
    if (store.type !== 'directory' || store.name.startsWith('.')) continue;
    const unreadable = (await fs.list(`${regionDir}/${store.name}`, signal)).find(
      ({ type, owner, mode, hasAcl }) =>
        type === 'file' && !(owner === hbaseUser ? mode & 0o400 : mode & 0o004 && !hasAcl),
    );
    if (unreadable) return `${regionDir}/${store.name}/${unreadable.name}`;
  }
  return undefined;
}
