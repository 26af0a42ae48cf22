// Runs one day's workflow on a worker of its own: tsx main.ts DAY HDFS_DIR TABLE
import { Client } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { NativeConnection, Worker } from '@temporalio/worker';
import { HBaseBulkLoadPlugin } from 'temporal-hbase-bulkload';
import * as activities from './activities';
import type { dailyReadings } from './workflows';

async function main([day, dir, table]: string[]): Promise<void> {
  if (!day || !dir || !table) throw new Error('Usage: tsx main.ts DAY HDFS_DIR TABLE');
  const { connectionOptions, namespace } = loadClientConnectConfig();
  const connection = await NativeConnection.connect(connectionOptions);
  const taskQueue = 'readings';
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowsPath: require.resolve('./workflows'),
    activities,
    plugins: [new HBaseBulkLoadPlugin()],
  });
  const client = new Client({ connection, namespace });
  const result = await worker.runUntil(
    client.workflow.execute<typeof dailyReadings>('dailyReadings', {
      workflowId: `readings-${table}-${day}`,
      taskQueue,
      args: [{ day, dir, table }],
    }),
  );
  console.log(JSON.stringify(result));
  await connection.close();
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
