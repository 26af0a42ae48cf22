import { createHash } from 'node:crypto';
import pMap from 'p-map';
import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { OpenRegion } from '../../../lib/hbase';
import type { Journal, QueuedFile } from '../../journal';
import { groupBy } from '../../../lib/lists';
import { count } from '../../../lib/text';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { openToAll } from './file-modes';
import { LOADABLE_MODE } from '../../common/hfile-io';
import type { Refusals } from '../../common/refusals';
import { stagingPath } from '../../common/table/staging';

/** A file, and its name within the task. */
export interface Parcel {
  file: QueuedFile;
  name: string;
  region: OpenRegion;
}

/**
 * In the token's own spelling: with any other, the server would copy or move the file again. With
 * the FILE tracker it first copies the file into the store under this name, so that is unique to
 * the token. Its dashes make the server rename it, which adds the sequence id.
 */
export function stagedUri(token: string, { file, name }: Parcel): string {
  const prefix = createHash('sha256').update(token).digest('hex').slice(0, 16);
  return `${token}/${file.family}/${prefix}-${name}`;
}

/**
 * Moves a task's files into its staging directory, and checks that HBase can open them there.
 * Returns those that must be offered to no server: unfit ones, and those that were not found, as
 * when a later visitor is fencing.
 */
export async function stageFiles(
  context: StepContext,
  journal: Journal,
  token: string,
  parcels: Parcel[],
  refusals: Refusals,
): Promise<Set<Parcel>> {
  const { cluster, signal } = context;
  const pathOf = (parcel: Parcel): string => stagingPath(stagedUri(token, parcel));
  const unstaged = new Set<Parcel>();

  async function attempt(parcel: Parcel, step: () => Promise<boolean>): Promise<void> {
    try {
      if (await step()) return;
    } catch (error) {
      if (hasCode(error, 'PermissionDenied', 'QuotaExceeded', 'CorruptHFile')) refusals.note(error);
      else if (!hasCode(error, 'NotFound')) throw error;
    }
    unstaged.add(parcel);
  }

  const move = (parcel: Parcel): Promise<void> =>
    attempt(parcel, async () => {
      const queuedAt = journal.locate(parcel.file.path);
      if (parcel.file.needsChmod) await cluster.hdfs.chmod(queuedAt, LOADABLE_MODE, signal);
      return cluster.hdfs.rename(queuedAt, pathOf(parcel), signal);
    });

  for (const ofFamily of groupBy(parcels, ({ file }) => file.family)) {
    const dir = `${stagingPath(token)}/${ofFamily[0]!.file.family}`;
    await cluster.hdfs.mkdirs(dir, LOADABLE_MODE, signal);
    await pMap(ofFamily, move, SMALL_CALLS);
    const [dirStatus, entries] = await Promise.all([
      cluster.hdfs.stat(dir, signal),
      cluster.hdfs.list(dir, signal),
    ]);
    if (dirStatus) await openToAll(context, dir, dirStatus);
    const staged = new Map(entries.map((entry) => [`${dir}/${entry.name}`, entry]));
    const check = (parcel: Parcel): Promise<void> =>
      attempt(parcel, async () => {
        const status = staged.get(pathOf(parcel));
        if (!status) return false;
        if (status.sizeBytes !== parcel.file.sizeBytes)
          throw resized(journal, parcel.file, status.sizeBytes);
        await openToAll(context, pathOf(parcel), status);
        return true;
      });
    await pMap(ofFamily, check, SMALL_CALLS);
  }
  return unstaged;
}

function resized({ filesDir }: Journal, file: QueuedFile, sizeBytes: number): BulkLoadError {
  return new BulkLoadError('CorruptHFile', {
    subject: filesDir,
    reason: `a file in it that had ${count(file.sizeBytes, 'byte')} when it was queued now has ${sizeBytes}`,
    remedy: 'Replace it with an undamaged copy; or discard the load, and produce the data again.',
  });
}
