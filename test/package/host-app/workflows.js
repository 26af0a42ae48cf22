import { executeChild, proxyActivities } from '@temporalio/workflow';
import { hbaseBulkLoad } from 'temporal-hbase-bulkload/workflows';

export * from 'temporal-hbase-bulkload/workflows';

const { announce } = proxyActivities({ startToCloseTimeout: '1 minute' });

export async function nightly(source, table) {
  const { totals } = await executeChild(hbaseBulkLoad, { args: [{ source, table }] });
  return announce(totals.cells);
}
