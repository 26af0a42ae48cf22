import { executeChild, proxyActivities, workflowInfo } from '@temporalio/workflow';
import { hbaseImport, type BulkLoadResult } from 'temporal-hbase-bulkload/workflows';
import type * as activities from './activities';

export * from 'temporal-hbase-bulkload/workflows';

const { exportReadings } = proxyActivities<typeof activities>({
  startToCloseTimeout: '2 minutes',
  retry: { maximumAttempts: 5 },
});

export interface DailyReadingsInput {
  day: string;
  /** An absolute path on HDFS. */
  dir: string;
  table: string;
}

export async function dailyReadings({
  day,
  dir,
  table,
}: DailyReadingsInput): Promise<BulkLoadResult> {
  const path = await exportReadings(dir, day);
  return executeChild(hbaseImport, {
    workflowId: `${workflowInfo().workflowId}/import`,
    args: [{ inputs: [path], table, header: true, rowKey: 'id', family: 'd', createTable: true }],
  });
}
