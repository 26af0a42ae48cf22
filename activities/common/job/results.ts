import { regionIndexOf, type Region } from '../../../lib/hbase';
import type { Input, InputsRecord, LoadedReceipt } from '../../journal';
import { sizeOf, sum } from '../../../lib/lists';
import { fitListing } from '../../../contract/combine-results';
import type { BulkLoadResult, FileReport, LoadTotals } from '../../../contract/types';
import { groupFiles } from '../../load/group-or-split/grouping';

export function reportOf(input: Input, outcome: FileReport['outcome'], pieces: number): FileReport {
  const { path, sizeBytes, copied } = input;
  return { path, outcome, sizeBytes, pieces, ...(copied && { copied }) };
}

export function totalsOf(
  { inputs, unlistedRepeats }: Pick<InputsRecord, 'inputs' | 'unlistedRepeats'>,
  reports: FileReport[],
): LoadTotals {
  const counted = (outcome: FileReport['outcome']): number =>
    reports.filter((report) => report.outcome === outcome).length;
  return {
    files: inputs.length,
    sizeBytes: sizeOf(inputs),
    cells: sum(inputs, (input) => input.cells),
    split: counted('split'),
    merged: counted('merged'),
    copied: inputs.filter((input) => input.copied).length,
    skipped: counted('skipped') + unlistedRepeats,
  };
}

export function resultOf(
  outcome: 'loaded' | 'already-loaded',
  receipt: LoadedReceipt,
  receiptPath: string,
): BulkLoadResult {
  const { table, source, user, finishedAt, totals, comparison } = receipt;
  return {
    outcome,
    table,
    source,
    user,
    finishedAt,
    totals,
    guarantee: guaranteeOf(receipt),
    verifiedCells: comparison && comparison.cells - (comparison.unseen ?? 0),
    imported: receipt.imported,
    ...listingOf(receipt.files, totals),
    receipts: [receiptPath],
    notices: outcome === 'loaded' ? receipt.notices : [],
  };
}

/** What loading these inputs into these regions would do. */
export function planOf(
  record: InputsRecord,
  regions: Region[],
  maxFilesPerStore: number,
): BulkLoadResult {
  const { table, source, user, inputs, skipped, notices } = record;
  const queue = inputs.map((input, index) => ({ ...input, inputs: [index] }));
  const { merges } = groupFiles(queue, regions, maxFilesPerStore);
  const merged = new Set(merges.flatMap(({ files }) => files.flatMap((file) => file.inputs)));
  const reports = inputs.map((input, index) => {
    const span = regionIndexOf(regions, input.lastRow) - regionIndexOf(regions, input.firstRow) + 1;
    return reportOf(input, merged.has(index) ? 'merged' : span > 1 ? 'split' : 'loaded', span);
  });
  const files = [...reports, ...skipped];
  const totals = totalsOf(record, files);
  return {
    outcome: 'planned',
    table,
    source,
    user,
    totals,
    guarantee: guaranteeOf(record),
    ...listingOf(files, totals),
    receipts: [],
    notices,
  };
}

export function guaranteeOf({
  atLeastOnce,
}: {
  atLeastOnce: boolean;
}): BulkLoadResult['guarantee'] {
  return atLeastOnce ? 'at-least-once' : 'exactly-once';
}

export function listingOf(
  reports: FileReport[],
  totals: LoadTotals,
): Pick<BulkLoadResult, 'files' | 'filesOmitted'> {
  const { files } = fitListing(reports);
  return { files, filesOmitted: totals.files + totals.skipped - files.length };
}

/** Ends the remedy of a load whose table lacks some of its cells. */
export function keptInputs({ keptIn }: LoadedReceipt): string {
  if (keptIn === undefined) return '';
  return ` The inputs that were cut or merged are kept below ${keptIn}, numbered from 0 in the receipt's order; remove it when they are no longer needed.`;
}
