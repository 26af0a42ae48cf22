import { setTimeout as sleep } from 'node:timers/promises';
import { Runtime } from '@temporalio/worker';
import { messageOf } from '../lib/errors';

const POLL_MS = 15_000;

/**
 * Keeps the gauge of stuck loads current until the process ends. It asks Temporal, because a
 * workflow's own gauge would vanish with its worker and outlive a termination.
 * @param stuckTables gives the table of each stuck load
 */
export async function gaugeStuckLoads(
  stuckTables: () => Promise<string[]>,
  tags: Record<string, string>,
): Promise<never> {
  const { metricMeter, logger } = Runtime.instance();
  const help = 'Loads and imports that are waiting for a person now';
  const gauge = metricMeter.createGauge('hbase_bulkload_stuck_loads', 'int', undefined, help);
  const seen = new Set<string>();
  for (; ; await sleep(POLL_MS)) {
    try {
      const tables = await stuckTables();
      for (const table of tables) seen.add(table);
      for (const table of seen) {
        gauge.set(tables.filter((other) => other === table).length, { ...tags, table });
      }
    } catch (error) {
      logger.warn(`Could not count the stuck loads: ${messageOf(error)}`);
    }
  }
}
