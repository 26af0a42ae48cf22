import { specify, type OpenRegion } from './regions';
import type { Request, Result, TimeRange } from './rpc/messages';
import type { Rpc } from './rpc/rpc';
import { withinQuota } from './throttling';

export type StoredCell = Result['cells'][number];

/** Both ends of the rows and of the timestamps are included. */
export interface StoreScan {
  family: string;
  firstRow: string;
  /** Absent for the region's last. */
  lastRow?: string;
  oldest: bigint;
  newest: bigint;
}

const PAGE_ROWS = 10_000;
const PAGE_BYTES = 2 * 1024 * 1024;
const ALL_VERSIONS = 2 ** 31 - 1;
/** Scan.setRaw: delete markers are returned, and hide nothing. */
const RAW = { key: Buffer.from('_raw_'), value: Buffer.from([0xff]) };

/** `undefined`, for all time, where a range cannot name the timestamps. */
export function timeRangeOf(oldest: bigint, newest: bigint): TimeRange | undefined {
  if (oldest < 0n || newest + 1n >= 2n ** 63n) return undefined;
  return { from: String(oldest), to: String(newest + 1n) };
}

export async function* scanStore(
  rpc: Rpc,
  region: OpenRegion,
  { family, firstRow, lastRow, oldest, newest }: StoreScan,
  signal: AbortSignal,
): AsyncGenerator<StoredCell[], void> {
  const paging = { numberOfRows: PAGE_ROWS, handlesPartials: true, handlesHeartbeats: true };
  let request: Request<'Scan'> = {
    ...paging,
    region: specify(region),
    scan: {
      columns: [{ family: Buffer.from(family) }],
      attributes: [RAW],
      startRow: Buffer.from(firstRow > region.startKey ? firstRow : region.startKey, 'hex'),
      stopRow: Buffer.from(lastRow === undefined ? '' : `${lastRow}00`, 'hex'),
      timeRange: timeRangeOf(oldest, newest),
      maxVersions: ALL_VERSIONS,
      cacheBlocks: false,
      maxResultSize: PAGE_BYTES,
    },
    nextCallSeq: 0,
  };
  try {
    for (let nextCallSeq = 1; ; nextCallSeq++) {
      const page = await withinQuota(
        () => rpc.call(region.server, 'Scan', request, signal),
        signal,
      );
      const isOver = !page.moreResults || !page.moreResultsInRegion;
      request = isOver ? paging : { ...paging, scannerId: page.scannerId, nextCallSeq };
      yield page.results.flatMap((result) => result.cells);
      if (isOver) return;
    }
  } finally {
    // An open scanner keeps compacted files from being archived until its lease ends.
    if (request.scannerId) {
      const close = { scannerId: request.scannerId, numberOfRows: 0, closeScanner: true };
      void rpc.call(region.server, 'Scan', close, signal).catch(() => undefined);
    }
  }
}
