// Reading single cells of a load back from its table.
import pMap from 'p-map';
import {
  isOpen,
  regionOf,
  type CellAddress,
  type Family,
  type OpenRegion,
  type Region,
  type StoredCell,
} from '../hbase';
import { LATEST_TIMESTAMP, printableKey, TYPE_CODES } from '../hfile/keys';
import type { Sample } from '../journal';
import { SMALL_CALLS, type StepContext } from './cluster';
import { whyClosed } from './staging';

export type SampleCell = Sample & Pick<CellAddress, 'row' | 'family'>;

/** The cells that a reader of the table does not see. */
export async function missingAmong(
  context: StepContext,
  table: string,
  cells: CellAddress[],
): Promise<CellAddress[]> {
  const { cluster, signal } = context;
  const regions = await cluster.hbase.regions(table, signal);
  const families = (await cluster.hbase.families(table, signal)).map((family) => family.name);
  const isSeen = async (cell: CellAddress): Promise<boolean> => {
    const region = await openRegionOf(context, table, regions, cell.row);
    return families.includes(cell.family) && cluster.hbase.hasCell(region, cell, signal);
  };
  const seen = await pMap(cells, isSeen, SMALL_CALLS);
  return cells.filter((_, index) => !seen[index]);
}

export async function openRegionOf(
  context: StepContext,
  table: string,
  regions: Region[],
  row: string,
): Promise<OpenRegion> {
  const region = regionOf(regions, row);
  if (isOpen(region)) return region;
  throw await whyClosed(context, table, [region]);
}

/** Whether the region stores this very cell, even if it is a delete marker or hidden by one. */
export async function isStored(
  context: StepContext,
  region: OpenRegion,
  cell: SampleCell,
): Promise<boolean> {
  if (!cell.marker && (await context.cluster.hbase.hasCell(region, cell, context.signal)))
    return true;
  const type = TYPE_CODES[cell.marker ?? 'Put'];
  const found = await storedBeside(context, region, cell, BigInt(cell.timestamp));
  return found.some((other) => other.type === type && hex(other.qualifier) === cell.qualifier);
}

/**
 * Whether readers see what they would if the region had kept the cell. For a put, that is so if it
 * is there, has expired, or is hidden by a delete marker or by newer versions. For a delete marker,
 * it is so if nothing that it deletes can be read, since a compaction drops the marker itself.
 */
export async function isInEffect(
  context: StepContext,
  region: OpenRegion,
  { settings }: Family,
  cell: SampleCell,
): Promise<boolean> {
  const { cluster, signal } = context;
  const { marker, ...address } = cell;
  if (marker) {
    const qualifier = marker.startsWith('DeleteFamily') ? undefined : cell.qualifier;
    const orOlder = marker === 'DeleteFamily' || marker === 'DeleteColumn';
    return !(await cluster.hbase.hasCell(region, { ...address, qualifier, orOlder }, signal));
  }
  const ttlMs = 1000 * Number(settings.TTL ?? Infinity);
  if (Number(cell.timestamp) + ttlMs <= Date.now()) return true;
  if (await cluster.hbase.hasCell(region, cell, signal)) return true;
  let newerVersions = 0;
  for (const other of await storedBeside(context, region, cell, LATEST_TIMESTAMP - 1n)) {
    const { type, timestamp } = other;
    const isSameTime =
      (BigInt(timestamp.high >>> 0) << 32n) + BigInt(timestamp.low >>> 0) ===
      BigInt(cell.timestamp);
    if (isSameTime || type === TYPE_CODES.DeleteFamily || type === TYPE_CODES.DeleteColumn)
      return true;
    if (type === TYPE_CODES.Put) newerVersions++;
  }
  return newerVersions >= Number(settings.VERSIONS ?? 1);
}

export function describeCell({ row, family, qualifier = '', timestamp }: CellAddress): string {
  const text = (bytes: string): string => printableKey(Buffer.from(bytes, 'hex'));
  return `${text(row)}/${family}:${text(qualifier)}/${timestamp}`;
}

/** The versions of the cell's column and its row's family markers, from its timestamp to `newest`. */
async function storedBeside(
  { cluster, signal }: StepContext,
  region: OpenRegion,
  { row, family, qualifier, timestamp }: SampleCell,
  newest: bigint,
): Promise<StoredCell[]> {
  // A scan that shows delete markers cannot name a column.
  const scan = { family, firstRow: row, lastRow: row, oldest: BigInt(timestamp), newest };
  const found: StoredCell[] = [];
  for await (const cells of cluster.hbase.scan(region, scan, signal)) {
    for (const cell of cells) {
      const isOfFamily =
        cell.type === TYPE_CODES.DeleteFamily || cell.type === TYPE_CODES.DeleteFamilyVersion;
      if (isOfFamily || hex(cell.qualifier) === qualifier) found.push(cell);
    }
  }
  return found;
}

function hex(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('hex');
}
