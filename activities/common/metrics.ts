import { Context } from '@temporalio/activity';
import type { AnyInput } from '../../contract/activities';
import { sourceOf } from '../../contract/names';
import type { BulkLoadResult } from '../../contract/types';
import { sizeOf } from '../../lib/lists';
import type { OutcomeRecord } from '../journal';

const COUNTERS = {
  loaded_files: 'Files and pieces that HBase has taken',
  loaded_bytes: 'The size of the loaded files',
  refusals: 'Tasks that sent files back to the queue, by cause',
  rejected_rows: 'Bad rows that imports have put into reject files',
  quarantined: 'Files and batches that were moved to quarantine',
};
const GAUGES = {
  last_success_timestamp_seconds: 'When a load or an import last put cells into the table',
  landing_checked_timestamp_seconds: 'When this worker last looked at the landing directory',
  waiting_files: 'New files and batches that it left there',
  oldest_waiting_seconds: 'How old the oldest of those was then, or 0',
};

type Tags = Record<string, string>;

/** An activity whose completion is lost is counted again by its retry. */
function add(name: keyof typeof COUNTERS, amount: number, tags: Tags): void {
  const { metricMeter } = Context.current();
  metricMeter.createCounter(`hbase_bulkload_${name}`, undefined, COUNTERS[name]).add(amount, tags);
}

function set(name: keyof typeof GAUGES, value: number, tags: Tags): void {
  const { metricMeter } = Context.current();
  const gauge = metricMeter.createGauge(`hbase_bulkload_${name}`, 'float', undefined, GAUGES[name]);
  gauge.set(value, tags);
}

export function countOutcome(table: string, { committed, refusals }: OutcomeRecord): void {
  add('loaded_files', committed.length, { table });
  add('loaded_bytes', sizeOf(committed), { table });
  for (const { code } of refusals) add('refusals', 1, { table, code });
}

/** Returns the result of one journal, having counted it. */
export function countResult(result: BulkLoadResult): BulkLoadResult {
  const { table, finishedAt, imported, quarantined } = result;
  if (finishedAt) set('last_success_timestamp_seconds', Date.parse(finishedAt) / 1000, { table });
  if (imported) add('rejected_rows', imported.rowsRejected, { table });
  if (quarantined) add('quarantined', quarantined, { table });
  return result;
}

export function gaugeBacklog(job: AnyInput, waiting: number, oldestMs = Date.now()): void {
  const tags = { table: job.table, source: sourceOf(job) };
  set('waiting_files', waiting, tags);
  set('oldest_waiting_seconds', Math.max(0, Date.now() - oldestMs) / 1000, tags);
  set('landing_checked_timestamp_seconds', Date.now() / 1000, tags);
}
