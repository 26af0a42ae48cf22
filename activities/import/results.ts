import type { BulkLoadResult, ImportReport } from '../../contract/types';
import { sizeOf } from '../../lib/lists';
import { describeJob, reportOf, totalsOf } from '../common/job/results';
import type { ImportPlan, InputsRecord, Journal, Receipt } from '../journal';

/** Before any row is read. */
export function importReportOf({ files, rules: { timestamp, output } }: ImportPlan): ImportReport {
  const rows = { rowsRead: 0, rowsImported: 0, rowsRejected: 0, duplicates: 0 };
  return { files: files.length, sizeBytes: sizeOf(files), ...rows, timestamp, rejects: [], output };
}

export function plannedResult(plan: ImportPlan): BulkLoadResult {
  return {
    outcome: 'planned',
    ...describe({ ...plan, inputs: [], imported: importReportOf(plan) }),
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
  const files = [...record.inputs.map((input) => reportOf(input, 'loaded', 1)), ...record.skipped];
  return describeJob(record, files, totalsOf(record, files));
}
