import { BulkLoadError } from '../errors';
import type { Region } from './regions';
import { decodeMarked } from './rpc/frames';
import { toText, type Request, type Result } from './rpc/messages';
import type { Rpc } from './rpc/rpc';

const META_REGION = { type: 1, value: Buffer.from('hbase:meta,,1') };
const PAGE_ROWS = 100;
/** The server counts the blocks it touches against this, so its default gives tiny pages. */
const PAGE_BYTES = 32 * 1024 * 1024;
/** A page may be empty, but a scan that brings nothing new this often will never end. */
const MAX_IDLE_PAGES = 10;

/** Reads the live regions of a table, in no promised order and without checking them. */
export async function scanMeta(
  rpc: Rpc,
  server: string,
  table: string,
  signal: AbortSignal,
): Promise<Region[]> {
  const pages: Region[][] = [];
  const lastRows = new Set<string>();
  let request: Request<'Scan'> = {
    region: META_REGION,
    scan: {
      columns: [{ family: Buffer.from('info') }],
      // Meta orders by table name first, and a space sorts before every character of a name.
      startRow: Buffer.from(`${table},,`),
      stopRow: Buffer.from(`${table} ,,`),
      maxResultSize: PAGE_BYTES,
    },
    numberOfRows: PAGE_ROWS,
    nextCallSeq: 0,
  };
  for (let nextCallSeq = 1; ; nextCallSeq++) {
    const page = await rpc.call(server, 'Scan', request, signal);
    pages.push(page.results.flatMap(parseRow));
    // The server closes a scanner that has run out.
    if (!page.moreResults || !page.moreResultsInRegion) return pages.flat();
    lastRows.add(toText(page.results.at(-1)?.cells[0]?.row, 'hex'));
    if (pages.length - lastRows.size > MAX_IDLE_PAGES) {
      throw new BulkLoadError('Unavailable', {
        subject: `HBase server ${server}`,
        reason: 'its scan of hbase:meta does not advance',
      });
    }
    request = { scannerId: page.scannerId, numberOfRows: PAGE_ROWS, nextCallSeq };
  }
}

/** A row's region, or nothing for split parents and leftovers. */
export function parseRow({ cells }: Result): Region[] {
  const columns = new Map(cells.map((cell) => [toText(cell.qualifier), cell]));
  const text = (qualifier: string): string => toText(columns.get(qualifier)?.value);
  const infoCell = columns.get('regioninfo');
  if (!infoCell) return [];
  const info = decodeMarked('hbase:meta', 'RegionInfo', Buffer.from(infoCell.value));
  const state = text('state');
  if (info.offline || info.split || state === 'SPLIT') return [];
  const server = text('server');
  const opened = columns.get('seqnumDuringOpen')?.timestamp;
  return [
    {
      name: toText(infoCell.row, 'hex'),
      // A region's name ends in ".ENCODED."
      encodedName: toText(infoCell.row).slice(-33, -1),
      startKey: toText(info.startKey, 'hex'),
      endKey: toText(info.endKey, 'hex'),
      ...(server && state === 'OPEN' ? { server } : {}),
      ...(opened && { openedAt: `${opened.high}.${opened.low}` }),
    },
  ];
}
