// Reads a table's rows in order, across regions that may move or split meanwhile.
import { pause } from '../abort';
import { BulkLoadError } from '../errors';
import type { HBase } from './client';
import { isOpen, regionIndexOf } from './regions';
import type { RowScan, StoredCell } from './scan';

/** Each is the wait before another try that gives no row. Together they outlast a region's move. */
const RETRY_DELAYS_MS = [100, 300, 1000, 2000, 4000, 8000];

export interface Row {
  key: Buffer;
  cells: StoredCell[];
}

/** Gives each row whole and once. */
export async function* readRows(
  hbase: HBase,
  table: string,
  scan: RowScan,
  signal: AbortSignal,
): AsyncGenerator<Row, void> {
  let { startKey } = scan;
  for (let failures = 0; ; failures++) {
    try {
      for await (const row of readOnce(hbase, table, { ...scan, startKey }, signal)) {
        yield row;
        startKey = `${row.key.toString('hex')}00`;
        failures = 0;
      }
      return;
    } catch (error) {
      if (!(error instanceof BulkLoadError && error.retryable)) throw error;
      const state = await hbase.tableState(table, signal);
      if (state === 'disabled' || state === 'disabling') {
        const [subject, reason] = [`table ${table}`, `it is ${state}`];
        throw new BulkLoadError('TableDisabled', { subject, reason, remedy: 'Enable the table.' });
      }
      if (failures === RETRY_DELAYS_MS.length) throw error;
      await pause(RETRY_DELAYS_MS[failures]!, signal);
    }
  }
}

async function* readOnce(
  hbase: HBase,
  table: string,
  scan: RowScan,
  signal: AbortSignal,
): AsyncGenerator<Row, void> {
  const { startKey, endKey } = scan;
  const regions = await hbase.regions(table, signal);
  if (endKey !== '' && startKey >= endKey) return;
  for (const region of regions.slice(regionIndexOf(regions, startKey))) {
    if (endKey !== '' && region.startKey >= endKey) return;
    if (!isOpen(region)) {
      throw new BulkLoadError('Unavailable', {
        subject: `table ${table}`,
        reason: region.inconsistency ?? `region ${region.encodedName} is not open`,
        remedy: "See the Master's regions in transition.",
      });
    }
    let row: Row | undefined;
    for await (const page of hbase.read(region, scan, signal)) {
      for (const cell of page) {
        if (!row?.key.equals(cell.row)) {
          if (row) yield row;
          row = { key: Buffer.from(cell.row), cells: [] };
        }
        row.cells.push(cell);
      }
    }
    if (row) yield row;
  }
}
