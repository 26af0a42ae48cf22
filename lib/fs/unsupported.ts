// What this client cannot do, refused by name.
import { BulkLoadError } from '../errors';
import type { Settings } from '../settings';
import { parseUri, type Uri } from './paths';

export function refuseUnsupportedSettings(settings: Settings): void {
  const key = 'fs.hdfs.impl';
  const value = settings.get(key) ?? '';
  if (!/ViewFileSystemOverloadScheme|ViewDistributedFileSystem/.test(value)) return;
  throw new BulkLoadError('Unsupported', {
    subject: settings.describe(key),
    reason: `${value} is not supported, because it puts a mount table behind hdfs:// paths`,
  });
}

/** Where `hbase.rootdir` is, and the key that gives its file system. */
export function rootOf(settings: Settings): Uri & { scheme: 'hdfs' | 'file'; key: string } {
  const root = parseUri(settings.get('hbase.rootdir') ?? '');
  const fallback = defaultFileSystem(settings);
  const inherits = !root.scheme || (root.scheme === fallback?.scheme && !root.authority);
  const key = inherits ? 'fs.defaultFS' : 'hbase.rootdir';
  const { scheme = 'file', authority = '' } = (inherits ? fallback : root) ?? {};
  // Settings that say nothing at all more likely lack core-site.xml.
  const isStandalone =
    root.scheme === 'file' || !settings.getBoolean('hbase.cluster.distributed', true);
  if (scheme === 'hdfs' || (scheme === 'file' && isStandalone)) {
    return { scheme, authority, path: root.path, key };
  }
  throw new BulkLoadError('Unsupported', {
    subject: settings.describe('hbase.rootdir'),
    reason: `HBase's root directory is on ${scheme}://, and only HDFS and a standalone HBase's disk are supported`,
    remedy: 'If it is on HDFS, check that hbase.rootdir or fs.defaultFS says so in the site files.',
  });
}

export function defaultFileSystem(settings: Settings): Uri | undefined {
  const value = settings.get('fs.defaultFS');
  if (value === undefined) return undefined;
  // Hadoop still reads a plain `host:port` as HDFS.
  return parseUri(value.includes('/') ? value : `hdfs://${value}`);
}

export function unsupportedScheme(spelling: string, scheme: string): BulkLoadError {
  return new BulkLoadError('Unsupported', {
    subject: spelling,
    reason: `${scheme}:// paths are not supported`,
    remedy: 'Copy the files to HDFS with hadoop distcp, and load them from there.',
  });
}
