import type { DataConverter } from '@temporalio/common';
import { NativeConnection, Worker, type NativeConnectionOptions } from '@temporalio/worker';
import { cachedWorkflowBundle } from './bundle';
import type { Health } from './health';
import { letHeapGrow } from './heap';
import { HBaseBulkLoadPlugin, type HBaseBulkLoadPluginOptions } from './plugin';

export { installRuntime, type Level } from './runtime';

interface StandaloneOptions extends HBaseBulkLoadPluginOptions {
  connectionOptions: NativeConnectionOptions;
  namespace: string;
  taskQueue: string;
  dataConverter?: DataConverter;
  /** Activities at once, over all loads. */
  slots: number;
  /** How long running activities may go on after `stop`. */
  graceMs: number;
}

export interface StandaloneWorker {
  /** Resolves after `stop`, and rejects if the worker fails. */
  stopped: Promise<void>;
  stop(): Promise<void>;
  health(): Health;
}

/** A worker that runs bulk loads and nothing else. `installRuntime` must have been called. */
export async function startWorker(options: StandaloneOptions): Promise<StandaloneWorker> {
  letHeapGrow();
  const { clusters, mappers, allow, namespace, taskQueue, dataConverter } = options;
  // These converters run inside the workflows, so the worker has to bundle them afresh.
  const hasConverter = dataConverter?.payloadConverterPath ?? dataConverter?.failureConverterPath;
  const [connection, codePath] = await Promise.all([
    NativeConnection.connect(options.connectionOptions),
    hasConverter ? undefined : cachedWorkflowBundle(),
  ]);
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    dataConverter,
    workflowBundle: codePath === undefined ? undefined : { codePath },
    plugins: [new HBaseBulkLoadPlugin({ clusters, mappers, allow })],
    maxConcurrentActivityTaskExecutions: options.slots,
    shutdownGraceTime: options.graceMs,
    // Both shorten the pause after a worker dies; the first also keeps progress text fresh.
    maxHeartbeatThrottleInterval: '2 seconds',
    stickyQueueScheduleToStartTimeout: '3 seconds',
  });
  const stopped = worker.run().finally(() => connection.close());
  return {
    stopped,
    stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return stopped;
    },
    health() {
      const { runState, numInFlightActivities: activities } = worker.getStatus();
      return { state: runState === 'RUNNING' ? 'running' : 'stopping', activities };
    },
  };
}
