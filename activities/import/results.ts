import type { ImportPlan, InputsRecord, Journal, Receipt } from '../journal';
import { sizeOf } from '../../lib/lists';
import { guaranteeOf, listingOf, reportOf as fileReportOf, totalsOf } from '../common/job/results';
import type { BulkLoadResult, ImportReport } from '../../contract/types';

/** Before any row is read. */
export function reportOf({ files, rules: { timestamp, output } }: ImportPlan): ImportReport {
  const rows = { rowsRead: 0, rowsImported: 0, rowsRejected: 0, duplicates: 0 };
  return { files: files.length, sizeBytes: sizeOf(files), ...rows, timestamp, rejects: [], output };
}

export function plannedResult(plan: ImportPlan): BulkLoadResult {
  return {
    outcome: 'planned',
    ...describe({ ...plan, inputs: [], imported: reportOf(plan) }),
    receipts: [],
  };
}

export function writtenResult(
  journal: Journal,
  record: InputsRecord,
  { finishedAt }: Receipt,
): BulkLoadResult {
  return { outcome: 'written', finishedAt, ...describe(record), receipts: [journal.receipt.path] };
}

function describe(
  record: Omit<InputsRecord, 'claimId' | 'familyIds'>,
): Omit<BulkLoadResult, 'outcome' | 'receipts'> {
  const { table, source, user, inputs, skipped, notices, imported } = record;
  const files = [...inputs.map((input) => fileReportOf(input, 'loaded', 1)), ...skipped];
  const totals = totalsOf(record, files);
  return {
    table,
    source,
    user,
    totals,
    guarantee: guaranteeOf(record),
    imported,
    ...listingOf(files, totals),
    notices,
  };
}
