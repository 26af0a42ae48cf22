import { BulkLoadError } from '../../lib/errors';
import type { SettingsOptions } from '../../lib/settings';
import { serveHealth, type Health } from '../../worker/health';
import { installRuntime, startWorker } from '../../worker/standalone';
import { dataConverterOf } from '../temporal/data-converter';
import { watchForInterruption } from '../session/interruption';
import { loadMappers } from '../mappers';
import {
  settingsOptions,
  type ClusterFlags,
  type LogFlag,
  type TemporalFlags,
} from '../options/options';
import { EXIT } from '../output/output';
import { configuredTemporal, unreachable } from '../temporal/settings';

/** Most activities finish within this. The others are cancelled, and resume on another worker. */
const GRACE_MS = 10_000;

interface Flags extends ClusterFlags, TemporalFlags, LogFlag {
  taskQueue: string;
  cluster?: [name: string, dir: string][];
  slots: number;
  metrics?: string;
  health?: string;
  mappers?: string;
  allowTable?: string[];
  allowSource?: string[];
  allowHost?: string[];
}

export async function run(flags: Flags): Promise<number> {
  const temporal = configuredTemporal(flags);
  if (!temporal) {
    throw new BulkLoadError('InvalidInput', {
      subject: 'worker',
      reason: 'no Temporal address is set',
      remedy: 'Set TEMPORAL_ADDRESS or pass --profile. Without a server, load needs no worker.',
    });
  }
  const { happened } = watchForInterruption();
  const logger = installRuntime(flags.logLevel, flags.metrics);
  let health = (): Health => ({ state: 'starting', activities: 0 });
  if (flags.health !== undefined) await serveHealth(flags.health, () => health());
  const { taskQueue, slots } = flags;
  const clusters = clustersOf(flags);
  const mappers = await loadMappers(flags.mappers);
  const allow = { tables: flags.allowTable, sources: flags.allowSource, hosts: flags.allowHost };
  const worker = await startWorker({
    ...temporal,
    dataConverter: await dataConverterOf(temporal),
    taskQueue,
    slots,
    clusters,
    mappers,
    allow,
    graceMs: GRACE_MS,
  }).catch((error: unknown) => {
    throw error instanceof Error && error.name === 'TransportError'
      ? unreachable(temporal, error)
      : error;
  });
  health = () => worker.health();
  logger.info('Ready for loads', {
    address: temporal.connectionOptions.address,
    namespace: temporal.namespace,
    taskQueue,
    clusters: Object.keys(clusters),
    mappers: Object.keys(mappers),
    allow,
  });
  await Promise.race([worker.stopped, happened.catch(() => worker.stop())]);
  return EXIT.ok;
}

function clustersOf(flags: Flags): Record<string, SettingsOptions> {
  const { cluster: named = [], conf, D } = flags;
  const entries = named.map(([name]): [string, SettingsOptions] => [
    name,
    settingsOptions({ conf: named.filter(([n]) => n === name).map(([, dir]) => dir), D }),
  ]);
  if (conf || named.length === 0) entries.unshift(['default', settingsOptions(flags)]);
  return Object.fromEntries(entries);
}
