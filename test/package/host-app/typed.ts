// Only compiled. Each expected error shows that a declaration was found, and is not `any`.
import type { Client } from '@temporalio/client';
import type { WorkerOptions } from '@temporalio/worker';
import { executeChild } from '@temporalio/workflow';
import { HBaseBulkLoadPlugin } from 'temporal-hbase-bulkload';
import { BulkLoadClient, bulkLoadMessages } from 'temporal-hbase-bulkload/client';
import { HFileReader } from 'temporal-hbase-bulkload/hfile';
import { hbaseBulkLoad } from 'temporal-hbase-bulkload/workflows';

export const options: WorkerOptions = { taskQueue: 'etl', plugins: [new HBaseBulkLoadPlugin()] };

export async function cellsLoaded(client: Client): Promise<number> {
  const request = { source: '/data/out', table: 'events' };
  const byClient = await new BulkLoadClient({ client }).load(request);
  const byParent = await executeChild(hbaseBulkLoad, { args: [request] });
  return byClient.totals.cells + byParent.totals.cells;
}

export async function slowDown(client: Client, id: string): Promise<number> {
  const handle = client.workflow.getHandle(id);
  await handle.signal(bulkLoadMessages.retry.signal);
  await handle.executeUpdate(bulkLoadMessages.tune.update, { args: [{ concurrency: 1 }] });
  // @ts-expect-error A limit is a number.
  await handle.signal(bulkLoadMessages.tune.signal, { concurrency: 'low' });
  return (await handle.query(bulkLoadMessages.status)).percent;
}

export async function mistakes(client: Client): Promise<void> {
  // @ts-expect-error Clusters are given by name.
  new HBaseBulkLoadPlugin({ clusters: 'default' });
  // @ts-expect-error The table is missing.
  await new BulkLoadClient({ client }).load({ source: '/data/out' });
  // @ts-expect-error The source is missing.
  await executeChild(hbaseBulkLoad, { args: [{ table: 'events' }] });
  // @ts-expect-error A number is no file.
  await HFileReader.open(1);
}
