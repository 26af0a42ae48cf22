import { abortable } from '../abort';
import { BulkLoadError, invalidInput } from '../errors';
import { simpleUser, type Settings } from '../settings';
import { HdfsDriver } from './hdfs/driver';
import { LocalDriver } from './local/driver';
import { followMount } from './mount-table';
import { defaultFileSystem, normalisePath, parseUri, rootOf, type Uri } from './paths';
import { isLocalSpelling } from './spelling';
import type { Driver, DriverOptions, Location, RpcToken, WritableFileSystem } from './types';

type Schemes = Record<string, new (settings: Settings, options: DriverOptions) => Driver>;

/** Every kind of file system, by the schemes of its URIs. */
const SCHEMES: Schemes = {
  file: LocalDriver,
  hdfs: HdfsDriver,
  webhdfs: HdfsDriver,
  swebhdfs: HdfsDriver,
};

/** The file systems that paths can name, as seen from one cluster. */
export class FileSystems {
  /** The file system that holds HBase's root directory. */
  readonly hbase: WritableFileSystem;
  /** That directory, if the settings name it. */
  readonly rootDir: string | undefined;
  private readonly drivers = new Map<Schemes[string], Driver>();
  private readonly rootDriver: Driver;
  private readonly defaultUri: Uri;

  constructor(
    private readonly settings: Settings,
    options: DriverOptions = {},
    private readonly schemes = SCHEMES,
  ) {
    for (const kind of new Set(Object.values(schemes))) {
      this.drivers.set(kind, new kind(settings, options));
    }
    const { scheme, authority, path } = rootOf(settings);
    const driver = this.driverOf(scheme);
    if (!driver?.root) {
      throw new BulkLoadError('Unsupported', {
        subject: settings.describe('hbase.rootdir'),
        reason: `HBase's root directory is on ${scheme}://, and only HDFS and a standalone HBase's disk are supported`,
        remedy:
          'If it is on HDFS, check that hbase.rootdir or fs.defaultFS says so in the site files.',
      });
    }
    this.rootDriver = driver;
    this.hbase = driver.root;
    this.rootDir = path.startsWith('/') ? normalisePath(path) : undefined;
    this.defaultUri = defaultFileSystem(settings) ?? { scheme, authority, path: '/' };
  }

  async resolve(spelling: string, signal?: AbortSignal): Promise<Location> {
    signal?.throwIfAborted();
    if (spelling === '') throw invalidInput('""', 'the path is empty');
    const uri = parseUri(spelling);
    if (uri.scheme && !uri.path.startsWith('/')) {
      const remedy = `Write ${uri.scheme}:///PATH, or start a relative local path with ./ instead.`;
      throw invalidInput(spelling, 'the path in a URI must be absolute', remedy);
    }
    const scheme = uri.scheme || (isLocalSpelling(spelling) ? 'file' : this.defaultUri.scheme);
    const inherited = scheme === this.defaultUri.scheme ? this.defaultUri.authority : '';
    const qualified = { scheme, authority: uri.authority || inherited, path: uri.path };
    return abortable(this.locate(spelling, qualified, signal), signal);
  }

  /** Spells a path on HBase's file system so that no default can lead it elsewhere. */
  qualify(path: string): string {
    const { scheme, authority } = rootOf(this.settings);
    return `${scheme}://${authority}${path}`;
  }

  /** Runs `work` with the token that HBase needs to act on its file system as the caller, if any. */
  withToken<T>(signal: AbortSignal, work: (token?: RpcToken) => Promise<T>): Promise<T> {
    return this.rootDriver.withToken?.(signal, work) ?? work();
  }

  async cancelUnusedTokens(): Promise<void> {
    await Promise.all([...this.drivers.values()].map(async (one) => one.cancelUnusedTokens?.()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.drivers.values()].map(async (one) => one.close?.()));
  }

  private driverOf(scheme: string): Driver | undefined {
    return this.drivers.get(this.schemes[scheme]!);
  }

  private async locate(spelling: string, uri: Uri, signal?: AbortSignal): Promise<Location> {
    if (uri.scheme === 'viewfs') {
      const isAbsolute = uri.path.startsWith('/');
      const path = isAbsolute ? uri.path : `/user/${simpleUser(this.settings)}/${uri.path}`;
      uri = followMount(this.settings, uri.authority, path);
    }
    const driver = this.driverOf(uri.scheme);
    if (driver) return driver.locate(spelling, uri, signal);
    throw new BulkLoadError('Unsupported', {
      subject: spelling,
      reason: `${uri.scheme}:// paths are not supported`,
      remedy: 'Copy the files to HDFS with hadoop distcp, and load them from there.',
    });
  }
}
