import { resolve as absolute } from 'node:path';
import { abortable } from '../abort';
import { BulkLoadError, invalidInput } from '../errors';
import { type Settings, simpleUser } from '../settings';
import { type Address, formatAddress, parseAuthority } from './hdfs/address';
import { connectionOptions, gatewaysOf } from './hdfs/connections';
import { Hdfs } from './hdfs/hdfs';
import { Hosts, type Lookup } from './hdfs/hosts';
import { LocalFileSystem, realPath } from './local/local';
import { LocalStore } from './local/local-store';
import { followMount } from './mount-table';
import {
  DEFAULT_PORTS,
  describeNamespaces,
  findNamespace,
  type Namespace,
  type Namespaces,
  rpcAuthorityOf,
  tokenServiceOf,
  webProtocol,
} from './hdfs/namespaces';
import { normalisePath, parseUri, type Uri } from './paths';
import { isLocalSpelling } from './spelling';
import {
  defaultFileSystem,
  refuseUnsupportedSettings,
  rootOf,
  unsupportedScheme,
} from './unsupported';
import type { ReadableFileSystem, WritableFileSystem } from './types';

export interface Location {
  /** On HBase's own HDFS, on another HDFS, or on the local disk. */
  kind: 'hbase' | 'foreign' | 'local';
  fs: ReadableFileSystem;
  /** Normalised, without a trailing slash. */
  path: string;
  /**
   * The same for every spelling of the place, and resolves to it again. On HBase's HDFS it is the
   * bare path, unless `fs.defaultFS` sends bare paths elsewhere.
   */
  uri: string;
}

interface Volume {
  kind: 'hbase' | 'foreign';
  fs: WritableFileSystem;
  /** What precedes the path in a canonical URI. */
  prefix: string;
}

interface FileSystemsOptions {
  /**
   * For a worker, whose paths come from others. It then refuses its own disk, and any HDFS that
   * neither the site files nor this list name. `*` is any host.
   */
  allowedHosts?: string[];
  lookup?: Lookup;
}

/** A token as Hadoop's RPC client looks for it. */
interface RpcToken {
  identifier: Buffer;
  password: Buffer;
  kind: string;
  service: string;
}

const PROTOCOLS: Record<string, keyof typeof DEFAULT_PORTS> = {
  hdfs: 'rpc',
  webhdfs: 'http',
  swebhdfs: 'https',
};
const OWN_HINT =
  'Check that HDFS is up, and that dfs.namenode.http-address (or https-address) names its port. An old Hadoop also needs dfs.webhdfs.enabled=true.';
const FOREIGN_HINT =
  "Spell another HDFS as webhdfs://HOST:PORT/PATH, with its NameNode's HTTP port.";

/** The file systems that paths can name, as seen from one cluster. */
export class FileSystems {
  /** The file system that holds HBase's root directory. */
  readonly hbase: WritableFileSystem;
  /** That directory, if the settings name it. */
  readonly rootDir: string | undefined;
  /** Whether it is on the local disk. */
  readonly isLocal: boolean;
  /** By the prefix of their URIs, which for HBase's own is empty. */
  private readonly clients = new Map<string, Hdfs>();
  private readonly hosts: Hosts;
  private readonly defaultUri: Uri;
  private known: Namespaces | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly options: FileSystemsOptions = {},
  ) {
    refuseUnsupportedSettings(settings);
    const { scheme, authority, path } = rootOf(settings);
    this.isLocal = scheme === 'file';
    this.rootDir = path.startsWith('/') ? normalisePath(path) : undefined;
    this.defaultUri = defaultFileSystem(settings) ?? { scheme, authority, path: '/' };
    this.hosts = new Hosts(options.lookup);
    if (!this.isLocal) {
      const nameNodes = async (): Promise<Address[]> =>
        this.addressesOf((await this.namespaces()).root);
      const gateways = gatewaysOf(settings);
      this.clients.set(
        '',
        new Hdfs({ ...connectionOptions(settings), nameNodes, gateways, hint: OWN_HINT }),
      );
    }
    this.hbase = this.clients.get('') ?? new LocalStore();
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

  /** Runs `work` with a delegation token for HBase's HDFS, if that uses Kerberos. */
  async withToken<T>(signal: AbortSignal, work: (token?: RpcToken) => Promise<T>): Promise<T> {
    const lease = await this.clients.get('')?.leaseToken(signal);
    if (!lease?.token) return work();
    try {
      const { identifier, password } = lease.token;
      const service = await tokenServiceOf(
        (await this.namespaces()).root,
        this.settings,
        this.hosts,
      );
      return await work({ identifier, password, kind: 'HDFS_DELEGATION_TOKEN', service });
    } finally {
      lease.release();
    }
  }

  /** What is wrong with each DataNode of HBase's HDFS that is being avoided. */
  get dataNodeFaults(): string[] {
    return this.clients.get('')?.dataNodeFaults ?? [];
  }

  async cancelUnusedTokens(): Promise<void> {
    await Promise.all([...this.clients.values()].map((hdfs) => hdfs.cancelUnusedTokens()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients.values()].map((hdfs) => hdfs.close()));
  }

  private async locate(spelling: string, uri: Uri, signal?: AbortSignal): Promise<Location> {
    const isAbsolute = uri.path.startsWith('/');
    if (uri.scheme === 'file') {
      if (!this.options.allowedHosts) return locateOnDisk(spelling, uri);
      throw new BulkLoadError('NotAllowed', {
        subject: spelling,
        reason: 'a worker does not read or write its own disk for a workflow',
        remedy:
          'Give a path on HDFS, or start the load with the command, which uploads local files.',
      });
    }
    if (uri.scheme === 'viewfs') {
      const path = isAbsolute ? uri.path : `/user/${simpleUser(this.settings)}/${uri.path}`;
      return this.locate(spelling, followMount(this.settings, uri.authority, path), signal);
    }
    const { kind, fs, prefix } = await this.volumeOf(spelling, uri);
    const path = normalisePath(isAbsolute ? uri.path : `${await fs.home(signal)}/${uri.path}`);
    return { kind, fs, path, uri: `${prefix}${path}` };
  }

  private async volumeOf(spelling: string, uri: Uri): Promise<Volume> {
    if (!isHdfs(uri)) throw unsupportedScheme(spelling, uri.scheme);
    const { root } = await this.namespaces();
    const found = await this.identify(spelling, uri);
    if (!('nameNodes' in found)) return this.foreignVolume([this.allowed(spelling, found)]);
    if (found !== root) return this.foreignVolume(this.addressesOf(found));
    const isDefault =
      isHdfs(this.defaultUri) && (await this.identify('fs.defaultFS', this.defaultUri)) === root;
    const prefix = isDefault ? '' : `hdfs://${rpcAuthorityOf(root)}`;
    return { kind: 'hbase', fs: this.hbase, prefix };
  }

  /** The namespace that the site files describe under this name, or else its HTTP address. */
  private async identify(spelling: string, uri: Uri): Promise<Namespace | Address> {
    const { root, others } = await this.namespaces();
    if (!uri.authority && !this.isLocal) return root;
    const authority = parseAuthority(uri.authority);
    if (!authority) throw invalidInput(spelling, `"${uri.authority}" is not a host and port`);
    const { host, port } = authority;
    const protocol = PROTOCOLS[uri.scheme]!;
    const described = [root, ...others];
    const found = await findNamespace(described, protocol, authority, this.hosts);
    if (found) return found;
    if (protocol !== 'rpc')
      return { host, port: port ?? DEFAULT_PORTS[protocol], tls: protocol === 'https' };
    // The default HTTP port on that host would lead to the described NameNode, not the one meant.
    const neighbour = await findNamespace(described, 'rpc', { host, port: undefined }, this.hosts);
    const web = webProtocol(this.settings);
    if (!neighbour) return { host, port: DEFAULT_PORTS[web], tls: web === 'https' };
    const reason = `the NameNode known on ${host} is hdfs://${rpcAuthorityOf(neighbour)}, not on port ${port}`;
    throw invalidInput(spelling, reason, FOREIGN_HINT);
  }

  private allowed(spelling: string, address: Address): Address {
    const { allowedHosts = ['*'] } = this.options;
    const names = ['*', address.host, formatAddress(address)];
    if (allowedHosts.some((name) => names.includes(name.toLowerCase()))) return address;
    throw new BulkLoadError('NotAllowed', {
      subject: spelling,
      reason: `the worker's site files describe no HDFS at ${formatAddress(address)}`,
      remedy: 'Describe it there as a nameservice, or start the worker with --allow-host.',
    });
  }

  private foreignVolume(nameNodes: Address[]): Volume {
    const prefix = `${nameNodes[0]!.tls ? 's' : ''}webhdfs://${formatAddress(nameNodes[0]!)}`;
    const fs =
      this.clients.get(prefix) ??
      new Hdfs({ ...connectionOptions(this.settings), nameNodes, hint: FOREIGN_HINT });
    this.clients.set(prefix, fs);
    return { kind: 'foreign', fs, prefix };
  }

  private addressesOf({ nameNodes }: Namespace): Address[] {
    return nameNodes.map((addresses) => addresses[webProtocol(this.settings)]);
  }

  private async namespaces(): Promise<Namespaces> {
    const described = this.known ?? (await describeNamespaces(this.settings, this.hosts));
    // Namespaces are compared by identity, so concurrent callers must all get the first result.
    return (this.known ??= described);
  }
}

/** Resolves a spelling for which `isLocalSpelling` holds, without any settings. */
export function locateLocal(spelling: string): Promise<Location> {
  return locateOnDisk(spelling, parseUri(spelling));
}

async function locateOnDisk(spelling: string, uri: Uri): Promise<Location> {
  if (!['', 'localhost'].includes(uri.authority.toLowerCase())) {
    const remedy = 'A local path has three slashes: file:///PATH.';
    throw invalidInput(spelling, `"${uri.authority}" stands where a host name would`, remedy);
  }
  const path = await realPath(absolute(uri.path));
  return { kind: 'local', fs: new LocalFileSystem(), path, uri: `file://${path}` };
}

function isHdfs({ scheme }: Uri): boolean {
  return Object.hasOwn(PROTOCOLS, scheme);
}
