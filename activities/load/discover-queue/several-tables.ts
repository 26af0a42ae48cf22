// The output of a job that writes several tables.
import { posix } from 'node:path';
import { hasCode, orElse } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { parseTableName } from '../../../lib/table-name';
import { mapCalls, type CheckContext, type TableContext } from '../../common/context';
import { SUCCESS_MARKER } from '../../common/source-files';
import { REGION_NAME, type SourceTree } from './source-tree';

const LISTED_DIRS = 10;

/**
 * MultiTableHFileOutputFormat writes `OUT/namespace/table/family/file`, so a namespace's directory
 * has the shape of a table's. Directories that are not named like regions are still taken for
 * regions, as HBase's own loader does, unless something shows that they are tables.
 */
export async function checkOneTable(
  { cluster, signal, table, findings }: CheckContext,
  source: Location,
  { familyIds, hasSuccessMarker }: SourceTree,
): Promise<void> {
  const dirs = [...new Set([...familyIds.keys()].map((dir) => posix.dirname(dir)))];
  const unlikeRegions = dirs.filter((dir) => !REGION_NAME.test(dir));
  if (dirs.length < 2 || unlikeRegions.length === 0) return;
  const { namespace, qualifier } = parseTableName(table);
  const parent = posix.basename(source.path);
  const isTable = (name: string): Promise<boolean> =>
    cluster.hbase.tableState(name, signal).then(Boolean, (error: unknown) => {
      if (hasCode(error, 'InvalidInput', 'PermissionDenied', 'Rejected', 'NotFound')) return false;
      throw error;
    });
  const listed = unlikeRegions.slice(0, LISTED_DIRS);
  const areTables =
    [namespace, 'default'].includes(parent) ||
    dirs.includes(qualifier) ||
    (
      await mapCalls(
        listed.flatMap((dir) => [dir, `${parent}:${dir}`]),
        isTable,
      )
    ).includes(true) ||
    (!hasSuccessMarker && (await markerIn(source, '..', signal)) !== undefined);
  const names = listed.join(', ') + (unlikeRegions.length > listed.length ? ', …' : '');
  if (areTables) {
    findings.problem(
      source.uri,
      `its directories seem to be tables and not regions (${names}), and all would go into table ${table}`,
      `Load each of them without --region-dirs, starting with ${source.uri}/${listed[0]}.`,
    );
  } else {
    findings.notices.push(
      `The directories ${names} are not named like regions. All go into table ${table}.`,
    );
  }
}

/** Whether a job for several tables has finished: its one marker is above the tables' directories. */
export async function hasMarkerAbove(
  { signal, table }: TableContext,
  source: Location,
  { candidates }: SourceTree,
): Promise<boolean> {
  if (![table, parseTableName(table).qualifier].includes(posix.basename(source.path))) return false;
  // A marker that is older than a file speaks of another job.
  const writtenMs = candidates.reduce((ms, { status }) => Math.max(ms, status.modifiedMs), 0);
  for (const dir of ['..', '../..']) {
    if (((await markerIn(source, dir, signal)) ?? -1) >= writtenMs) return true;
  }
  return false;
}

/** When the marker in a directory relative to the source was written, if there is one to be seen. */
async function markerIn(
  { fs, path }: Location,
  dir: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const marker = posix.join(path, dir, SUCCESS_MARKER);
  return (await fs.stat(marker, signal).catch(orElse(undefined, 'PermissionDenied')))?.modifiedMs;
}
