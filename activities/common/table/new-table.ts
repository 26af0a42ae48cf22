import type { TableWishes } from '../../../contract/new-table';
import { hasCode } from '../../../lib/errors';
import type { Family } from '../../../lib/hbase';
import { parseTableName } from '../../../lib/table-name';
import { count } from '../../../lib/text';
import type { InputsRecord } from '../../journal';
import type { CheckContext, TableContext } from '../context';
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

/** Only what differs is worth a notice, since a job that runs every night finds its table each time. */
export function noteKeptTable(
  { table, findings }: CheckContext,
  families: Family[],
  wishes: TableWishes | undefined,
): void {
  const differing = Object.entries(wishes?.settings ?? {})
    .filter(([key, value]) =>
      families.some(({ settings }) => settings[key]?.toUpperCase() !== value),
    )
    .map((setting) => setting.join(' => '));
  if (differing.length === 0) return;
  findings.notices.push(
    `Table ${table} exists and stays as it is, without ${differing.join(', ')}.`,
  );
}

/** Returns the record with what the checks of the new table add to it. */
export async function createTableFor(
  context: TableContext,
  record: InputsRecord,
  plan: TablePlan,
): Promise<InputsRecord> {
  const { cluster, signal } = context;
  const findings = new Findings();
  const create = (): Promise<void> =>
    cluster.hbase.createTable(record.table, plan.families, plan.splitKeys, signal, plan.settings);
  await create().catch(async (error: unknown) => {
    if (!hasCode(error, 'NotFound')) throw error;
    const { namespace } = parseTableName(record.table);
    await cluster.hbase.createNamespace(namespace, signal);
    findings.notices.push(`Created the namespace ${namespace}.`);
    await create();
  });
  // Someone else may have created it first, and the Master may have chosen another tracker.
  const families = await cluster.hbase.families(record.table, signal);
  const checked = await checkTable({ ...context, findings }, families, record.inputs);
  findings.throwIfProblems(record.source);
  return { ...record, ...checked, notices: [...record.notices, ...findings.notices] };
}
