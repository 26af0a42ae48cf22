import type { Family } from '../../../lib/hbase';
import { count } from '../../../lib/text';
import type { InputsRecord } from '../../journal';
import type { TableContext } from '../context';
import { Findings } from '../findings';
import { checkTable } from './table-checks';

export interface TablePlan {
  families: Family[];
  splitKeys: string[];
  /** The table's own. */
  settings?: Record<string, string>;
}

export function creationNotice(table: string, { families, splitKeys }: TablePlan): string {
  const names = families.map((family) => family.name).join(', ');
  return `Creating table ${table} with ${count(splitKeys.length + 1, 'region')} and ${families.length > 1 ? 'families' : 'family'} ${names}.`;
}

/** Returns the record with what the checks of the new table add to it. */
export async function createTableFor(
  context: TableContext,
  record: InputsRecord,
  plan: TablePlan,
): Promise<InputsRecord> {
  const { cluster, signal } = context;
  await cluster.hbase.createTable(
    record.table,
    plan.families,
    plan.splitKeys,
    signal,
    plan.settings,
  );
  // Someone else may have created it first, and the Master may have chosen another tracker.
  const findings = new Findings();
  const families = await cluster.hbase.families(record.table, signal);
  const checked = await checkTable({ ...context, findings }, families, record.inputs);
  findings.throwIfProblems(record.source);
  return { ...record, ...checked, notices: [...record.notices, ...findings.notices] };
}
