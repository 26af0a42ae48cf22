import { BulkLoadError } from '../errors';

export const DEFAULT_HBASE = '2.6.4';

/** What kind of cluster a sandbox is. It is fixed when the sandbox is created. */
export interface Mode {
  /** A KDC, Kerberos and TLS on HDFS and HBase, and HBase's AccessController. */
  secure?: boolean;
  /** Two NameNodes, two Masters and three ZooKeeper members. */
  ha?: boolean;
  /** An HttpFS gateway, which clients use only if told to. */
  httpfs?: boolean;
  /** HBase alone in one JVM, with its root directory on the local disk. */
  standalone?: boolean;
  /** @default '2.6.4' */
  hbase?: string;
  /** Further properties for the site files. */
  site?: Record<string, string>;
}

export function checkMode({ secure, ha, httpfs, standalone, hbase = DEFAULT_HBASE }: Mode): void {
  if (standalone && (secure || ha || httpfs)) {
    throw new BulkLoadError('InvalidInput', {
      subject: '--standalone',
      reason: 'a standalone HBase has no HDFS to secure, double or put a gateway before',
      remedy: 'Leave out --standalone, or --secure, --ha and --httpfs.',
    });
  }
  if (!/^[23]\.\d+\.\d+(-(alpha|beta)-\d+)?$/.test(hbase)) {
    throw new BulkLoadError('InvalidInput', {
      subject: `--hbase ${hbase}`,
      reason: 'it is not the full number of an HBase 2 or 3 release',
      remedy: 'Give one such as 2.4.18, 2.5.13, 2.6.4 or 3.0.0-alpha-4.',
    });
  }
}

/** The same for two modes exactly if they make the same cluster. */
export function describeMode({ hbase = DEFAULT_HBASE, site = {}, ...flags }: Mode): string {
  return [
    ...Object.entries(flags)
      .flatMap(([name, on]) => (on ? [`--${name}`] : []))
      .sort(),
    `--hbase ${hbase}`,
    ...Object.entries(site)
      .map(([key, value]) => `${key}=${value}`)
      .sort(),
  ].join(' ');
}
