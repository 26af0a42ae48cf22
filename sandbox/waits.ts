// The waits that a sandbox shortens, unless its mode asks for the stock ones.
import type { Mode } from './mode';
import type { SiteFiles } from './properties';

const STOCK = { sessionTimeoutMs: 90_000, reportIntervalMs: 3_000 };

/** The session survives a busy machine, and a killed server is recovered in seconds. */
const SHORT = { sessionTimeoutMs: 10_000, reportIntervalMs: 1_000 };

/** How long a ZooKeeper session lasts, and how often a RegionServer reports to the Master. */
export function waitsOf({ stockWaits }: Mode): typeof STOCK {
  return stockWaits ? STOCK : SHORT;
}

export const SHORT_WAITS: SiteFiles = {
  'hdfs-site.xml': {
    'dfs.namenode.safemode.extension': 0,
    // Recovery of a dead RegionServer's log is ordered in the reply to a heartbeat.
    'dfs.heartbeat.interval': 1,
    // By default a Java client sleeps 400 ms in closing a file, which would skew comparisons.
    'dfs.client.block.write.locateFollowingBlock.initial.delay.ms': 2,
    'dfs.client.block.write.locateFollowingBlock.retries': 15,
  },
  'hbase-site.xml': {
    'hbase.regionserver.msginterval': SHORT.reportIntervalMs,
    'zookeeper.session.timeout': SHORT.sessionTimeoutMs,
    'hbase.lease.recovery.first.pause': 1_500,
    // By default a rename that HDFS refuses is tried again for 55 seconds.
    'hdfs.client.sleep.before.retries': 10,
    // By default the files that a compaction replaced stay in the store for two minutes.
    'hbase.hfile.compaction.discharger.interval': 2_000,
  },
};
