import { BulkLoadError, hasCode, invalidSettings } from '../errors';
import { reconnecting } from '../retry';
import type { Settings } from '../settings';
import { isPort, splitAddress } from './rpc/address';
import { decodeZnode } from './rpc/frames';
import type { Messages, Response, ServerName } from './rpc/messages';
import type { Rpc } from './rpc/rpc';
import { readZnode } from './zookeeper';

/** Where a client starts: the cluster's ID, and the servers of hbase:meta and the Master. */
export interface Registry {
  clusterId(signal: AbortSignal): Promise<string>;
  metaServer(signal: AbortSignal): Promise<string>;
  master(signal: AbortSignal): Promise<string>;
}

type RegistryMethod = 'GetClusterId' | 'GetActiveMaster' | 'GetMetaRegionLocations';

const REGISTRY_KEY = 'hbase.client.registry.impl';
const BOOTSTRAP_KEY = 'hbase.client.bootstrap.servers';
const MASTERS_KEYS = ['hbase.masters', 'hbase.master.hostname'];
const QUORUM_KEY = 'hbase.zookeeper.quorum';
const CLIENT_QUORUM_KEY = 'hbase.client.zookeeper.quorum';
const CLIENT_PORT_KEY = 'hbase.client.zookeeper.property.clientPort';
const PARENT_KEY = 'zookeeper.znode.parent';

export function createRegistry(settings: Settings, rpc: Rpc): Registry {
  const masters = (): string[] =>
    addresses(settings, MASTERS_KEYS, portAt(settings, 'hbase.master.port', 16000));
  const bootstrapServers = (): string[] =>
    settings.get(BOOTSTRAP_KEY) ? addresses(settings, [BOOTSTRAP_KEY], 16020) : masters();

  // The default is ZooKeeper in HBase 2 and RPC in HBase 3, and site files do not name a version.
  const unstated =
    settings.get(QUORUM_KEY) || !(settings.get(BOOTSTRAP_KEY) ?? settings.get('hbase.masters'))
      ? 'ZKConnectionRegistry'
      : 'RpcConnectionRegistry';
  const name = settings.get(REGISTRY_KEY)?.split('.').at(-1) ?? unstated;
  switch (name) {
    case 'ZKConnectionRegistry':
      return zooKeeperRegistry(settings);
    case 'RpcConnectionRegistry':
      return rpcRegistry(rpc, bootstrapServers());
    case 'MasterRegistry':
      return rpcRegistry(rpc, masters());
    default:
      throw new BulkLoadError('Unsupported', {
        subject: REGISTRY_KEY,
        reason: `${name} is not one of HBase's own registries`,
        remedy: 'Use ZKConnectionRegistry, RpcConnectionRegistry or MasterRegistry.',
      });
  }
}

/** The host:port list under the first of `keys` that is set. */
function addresses(settings: Settings, keys: string[], defaultPort: number): string[] {
  const key = keys.find((candidate) => settings.getList(candidate).length > 0);
  if (!key) throw notSet(keys);
  return withPorts(settings, key, settings.getList(key), defaultPort);
}

function withPorts(
  settings: Settings,
  key: string,
  hosts: string[],
  defaultPort: number,
): string[] {
  const list = hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${defaultPort}`));
  if (!list.every(splitAddress))
    throw settings.invalid(key, 'a list of HOST or HOST:PORT, with commas between');
  return list;
}

function notSet(keys: string[]): BulkLoadError {
  return invalidSettings(
    keys.join(' or '),
    'not set, so HBase cannot be found',
    "Point HBASE_CONF_DIR or --conf at the directory with the cluster's hbase-site.xml.",
  );
}

/** Zero tells a server to pick any port, and a client to use the default. */
function portAt(settings: Settings, key: string, fallback: number): number {
  const port = settings.getNumber(key, fallback) || fallback;
  if (!isPort(port)) throw settings.invalid(key, 'a port');
  return port;
}

function addressOf(role: string, server: ServerName | null | undefined): string {
  if (server?.host) return `${server.host}:${server.port}`;
  throw new BulkLoadError('Unavailable', {
    subject: role,
    reason: 'no server has this role now',
    remedy: 'Check that HBase is running.',
  });
}

/** ZooKeeper's members, and the chroot that may follow the last of them. */
function quorumOf(settings: Settings): { quorum: string; chroot: string } {
  const serversPort = portAt(settings, 'hbase.zookeeper.property.clientPort', 2181);
  const key = settings.get(CLIENT_QUORUM_KEY) ? CLIENT_QUORUM_KEY : QUORUM_KEY;
  const port = key === QUORUM_KEY ? serversPort : portAt(settings, CLIENT_PORT_KEY, serversPort);
  const listed = settings.getList(key).join(',');
  if (!listed) {
    if (settings.getBoolean('hbase.cluster.distributed', true)) throw notSet([key]);
    return { quorum: `localhost:${port}`, chroot: '' };
  }
  const members = listed.split('/')[0]!;
  const chroot = listed.slice(members.length);
  if (chroot.includes(',')) throw settings.invalid(key, 'a list with a chroot only at its end');
  return {
    quorum: withPorts(settings, key, members.split(','), port).join(','),
    chroot: znodePath(settings, key, chroot),
  };
}

function znodePath(settings: Settings, key: string, text: string): string {
  const path = text.replace(/\/+$/, '');
  if (/^(\/(?!\.\.?(\/|$))[^/]+)*$/.test(path)) return path;
  throw settings.invalid(key, 'an absolute path such as /hbase');
}

function zooKeeperRegistry(settings: Settings): Registry {
  const { quorum, chroot } = quorumOf(settings);
  const parent = chroot + znodePath(settings, PARENT_KEY, settings.get(PARENT_KEY) ?? '/hbase');

  async function read<N extends keyof Messages>(
    child: string,
    name: N,
    signal: AbortSignal,
  ): Promise<Messages[N] | undefined> {
    const znode = `${parent}/${child}`;
    const data = await reconnecting(() => readZnode(quorum, znode, signal), isTransient, signal);
    return data?.length ? decodeZnode(`ZooKeeper node ${znode}`, name, data) : undefined;
  }

  return {
    async clusterId(signal) {
      const node = await read('hbaseid', 'ClusterIdNode', signal);
      if (node) return node.clusterId;
      throw invalidSettings(
        `ZooKeeper ${quorum}`,
        `no HBase cluster is registered under ${parent}`,
        'Check zookeeper.znode.parent, and that HBase has been started.',
      );
    },
    metaServer: async (signal) =>
      addressOf('hbase:meta', (await read('meta-region-server', 'ServerNode', signal))?.server),
    master: async (signal) =>
      addressOf('HBase Master', (await read('master', 'ServerNode', signal))?.server),
  };
}

function isTransient(error: unknown): boolean {
  return hasCode(error, 'Unavailable', 'ServerBusy');
}

function rpcRegistry(rpc: Rpc, servers: string[]): Registry {
  /** Asks the servers in turn, starting with the one that answered last. */
  async function askEach<M extends RegistryMethod>(
    method: M,
    signal: AbortSignal,
  ): Promise<Response<M>> {
    let failure: unknown;
    for (const server of servers) {
      try {
        const response = await rpc.call(server, method, {}, signal);
        servers = [server, ...servers.filter((other) => other !== server)];
        return response;
      } catch (error) {
        if (!isTransient(error)) throw error;
        failure = error;
      }
    }
    throw failure;
  }
  const ask = <M extends RegistryMethod>(method: M, signal: AbortSignal): Promise<Response<M>> =>
    reconnecting(() => askEach(method, signal), isTransient, signal);

  return {
    async clusterId(signal) {
      const { clusterId } = await ask('GetClusterId', signal);
      if (clusterId) return clusterId;
      throw new BulkLoadError('Unavailable', { subject: 'HBase', reason: 'it is still starting' });
    },
    async metaServer(signal) {
      const { locations } = await ask('GetMetaRegionLocations', signal);
      return addressOf('hbase:meta', locations.find(({ region }) => !region?.replicaId)?.server);
    },
    master: async (signal) =>
      addressOf('HBase Master', (await ask('GetActiveMaster', signal)).server),
  };
}
