// What a source of the form `region/family/file` says about the table that it was copied from.
import { posix } from 'node:path';
import pMap from 'p-map';
import { BulkLoadError, hasCode, orElse } from '../errors';
import { parseTableInfo, type Family, type TableDescriptor } from '../hbase';
import type { Location } from '../hdfs';
import { parseTableName } from '../table-name';
import { count } from '../text';
import { SMALL_CALLS, type StepContext } from './cluster';
import type { Findings } from './findings';
import { REGION_NAME, SUCCESS_MARKER, type SourceTree } from './source-tree';

const DESCRIPTOR_DIR = '.tabledesc';
const DESCRIPTOR_NAME = /^\.tableinfo\.\d+/;
const MAX_DESCRIPTOR_BYTES = 1024 * 1024;
const LISTED_DIRS = 10;
/** Settings that run code, reach other clusters or need keys, or that would hinder the load. */
const NOT_COPIED =
  /^(coprocessor\$|REPLICATION_SCOPE$|REGION_REPLICATION$|ENCRYPTION|READONLY$|IS_META$|OWNER$|hbase\.rsgroup\.|hbase\.store\.file-tracker\.)/i;
const DEFAULT_SETTING = /^(REPLICATION_SCOPE=0|REGION_REPLICATION=1|\w+=false|[\w.-]+=DEFAULT)$/;

/** The newest schema in the source's `.tabledesc`, if it has one. */
export async function readDescriptor(
  { signal }: StepContext,
  { fs, path, uri }: Location,
): Promise<TableDescriptor | undefined> {
  const dir = posix.join(path, DESCRIPTOR_DIR);
  const entries = await fs.list(dir, signal).catch(orElse([], 'NotFound'));
  const newest = entries
    .filter(({ name }) => DESCRIPTOR_NAME.test(name))
    .reduce<(typeof entries)[number] | undefined>(
      (a, b) => (a && a.name > b.name ? a : b),
      undefined,
    );
  if (!newest) return undefined;
  const sizeBytes = Math.min(newest.sizeBytes, MAX_DESCRIPTOR_BYTES);
  const bytes = await fs.read(`${dir}/${newest.name}`, 0, sizeBytes, signal);
  try {
    return parseTableInfo(newest.name, bytes);
  } catch (cause) {
    throw new BulkLoadError('InvalidInput', {
      subject: `${uri}/${DESCRIPTOR_DIR}/${newest.name}`,
      reason: "it should hold the table's schema, but is damaged",
      remedy: 'Copy it again; or remove it, and create the table yourself.',
      cause,
    });
  }
}

/** The schema to give a new table, with a notice of what is left out. */
export function schemaToCopy(
  descriptor: TableDescriptor | undefined,
  findings: Findings,
): TableDescriptor | undefined {
  if (!descriptor) {
    findings.notices.push(
      `The source has no ${DESCRIPTOR_DIR}, so the new table keeps one version of each cell, and has none of the old table's other settings.`,
    );
    return undefined;
  }
  const leftOut = new Set<string>();
  const copy = (settings: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(settings).filter(([key, value]) => {
        if (!NOT_COPIED.test(key)) return true;
        if (!DEFAULT_SETTING.test(`${key}=${value}`)) leftOut.add(key);
        return false;
      }),
    );
  const schema = {
    settings: copy(descriptor.settings),
    families: descriptor.families.map(({ name, settings }) => ({ name, settings: copy(settings) })),
  };
  const except = leftOut.size > 0 ? `, without ${[...leftOut].join(', ')}` : '';
  findings.notices.push(`The new table gets the schema in ${DESCRIPTOR_DIR}${except}.`);
  return schema;
}

export function noteFewerVersions(
  descriptor: TableDescriptor | undefined,
  families: Family[],
  findings: Findings,
): void {
  const versionsOf = ({ settings }: Family): number => Number(settings.VERSIONS ?? 1);
  for (const old of descriptor?.families ?? []) {
    const family = families.find(({ name }) => name === old.name);
    if (!family || versionsOf(family) >= versionsOf(old)) continue;
    findings.notices.push(
      `Family ${old.name} keeps ${count(versionsOf(family), 'version')} here and kept ${versionsOf(old)} in the source's table, so older ones will be hidden and then dropped.`,
    );
  }
}

/**
 * MultiTableHFileOutputFormat writes `OUT/namespace/table/family/file`, so a namespace's directory
 * has the shape of a table's. Directories that are not named like regions are still taken for
 * regions, as HBase's own loader does, unless something shows that they are tables.
 */
export async function checkOneTable(
  { cluster, signal }: StepContext,
  source: Location,
  table: string,
  { familyIds, hasSuccessMarker }: SourceTree,
  findings: Findings,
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
      await pMap(
        listed.flatMap((dir) => [dir, `${parent}:${dir}`]),
        isTable,
        SMALL_CALLS,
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
  { signal }: StepContext,
  source: Location,
  table: string,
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
