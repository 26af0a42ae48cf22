// Somebody else's application: a worker with a workflow and an activity of its own, and the plugin.
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { HBaseBulkLoadPlugin } from 'temporal-hbase-bulkload';
import { BulkLoadClient } from 'temporal-hbase-bulkload/client';
import { HFileReader } from 'temporal-hbase-bulkload/hfile';

const [source, table] = process.argv.slice(2);
const address = process.env.TEMPORAL_ADDRESS;
const taskQueue = `host-${table}`;

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
  activities: { announce: async (cells) => `${cells} cells are in` },
  plugins: [new HBaseBulkLoadPlugin()],
});
const client = new Client({ connection: await Connection.connect({ address }) });

await worker.runUntil(async () => {
  const options = { workflowId: taskQueue, taskQueue, args: [source, table] };
  const announcement = await client.workflow.execute('nightly', options);
  const { outcome } = await new BulkLoadClient({ client, taskQueue }).load({ source, table });
  console.log(JSON.stringify({ announcement, outcome, reader: typeof HFileReader.open }));
});
