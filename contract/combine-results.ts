import { count } from '../lib/text';
import type { BulkLoadResult, FileReport, ImportReport, LoadTotals } from './types';

/** At three bytes a character this stays below the size at which Temporal warns. */
const MAX_LISTING_CHARS = 150_000;
const IMPORT_COUNTS = [
  'files',
  'sizeBytes',
  'rowsRead',
  'rowsImported',
  'rowsRejected',
  'duplicates',
] as const;
const FINAL_ERRORS = [
  'TableReplaced',
  'VerifyFailed',
  'Cancelled',
  'BadRows',
  'SourceChanged',
  'NoFiles',
];

/** As many reports as fit in a payload, the ones that need explaining first. */
export function fitListing(all: FileReport[]): Pick<BulkLoadResult, 'files' | 'filesOmitted'> {
  const ordered = [
    ...all.filter((file) => file.outcome !== 'loaded'),
    ...all.filter((file) => file.outcome === 'loaded'),
  ];
  let chars = 0;
  const end = ordered.findIndex(
    (file) => (chars += JSON.stringify(file).length) > MAX_LISTING_CHARS,
  );
  const files = end < 0 ? ordered : ordered.slice(0, end);
  return { files, filesOmitted: all.length - files.length };
}

/** One result for finishing an earlier load and then looking for new files. */
export function combineResults(
  earlier: BulkLoadResult | undefined,
  later: BulkLoadResult,
): BulkLoadResult {
  if (earlier?.outcome === 'written') return earlier;
  if (earlier?.outcome !== 'loaded') return later;
  if (later.outcome !== 'loaded' || earlier.receipts.includes(later.receipts[0]!)) return earlier;
  const totals = { ...later.totals };
  for (const key of Object.keys(totals) as (keyof LoadTotals)[]) totals[key] += earlier.totals[key];
  const { files, filesOmitted } = fitListing([...earlier.files, ...later.files]);
  return {
    ...later,
    totals,
    guarantee: earlier.guarantee === 'exactly-once' ? later.guarantee : earlier.guarantee,
    verifiedCells:
      earlier.verifiedCells === undefined || later.verifiedCells === undefined
        ? undefined
        : earlier.verifiedCells + later.verifiedCells,
    imported: later.imported && addReports(earlier.imported!, later.imported),
    files,
    filesOmitted: filesOmitted + earlier.filesOmitted + later.filesOmitted,
    receipts: [...earlier.receipts, ...later.receipts],
    notices: [...new Set([...earlier.notices, ...later.notices])],
  };
}

function addReports(earlier: ImportReport, later: ImportReport): ImportReport {
  const sum = { ...later, rejects: [...earlier.rejects, ...later.rejects] };
  for (const key of IMPORT_COUNTS) sum[key] += earlier[key];
  return sum;
}

/**
 * Whether a failed look for new files, just after a load, only means that there are none. The
 * source may have been removed by then, and the new cells may be past their TTL.
 */
export function meansNoNewFiles(code: string | null | undefined): boolean {
  return code === 'NoFiles' || code === 'CellsMissing';
}

/** Whether a failure is recorded in the journal, so that no retry can undo it. */
export function isFinalError(code: string | null | undefined): boolean {
  return FINAL_ERRORS.includes(code ?? '');
}

/** Goes before a later failure's message, lest somebody produce and load the same data again. */
export function loadedBefore(earlier: BulkLoadResult | undefined): string {
  if (earlier?.outcome !== 'loaded') return '';
  const what = `${count(earlier.totals.files, 'file')} that an earlier run had claimed`;
  return `The table now holds the ${what}; see ${earlier.receipts.join(', ')}. Going on to newer files failed:\n`;
}
