// Where each DataNode listens and keeps its blocks.
import path from 'node:path';
import { LOOPBACK } from '../lib/loopback-ports';
import type { Layout } from './layout';
import type { Mode } from './mode';
import type { Properties } from './properties';

export const DATANODES = ['datanode', 'datanode2', 'datanode3', 'datanode4', 'datanode5'] as const;

export type DataNode = (typeof DATANODES)[number];

export function dataNodesOf({ datanodes = 1, standalone }: Mode): DataNode[] {
  return standalone ? [] : DATANODES.slice(0, datanodes);
}

/**
 * HDFS tells hosts apart by address, so several DataNodes get one each, from 127.0.0.2 on. Only
 * Linux has those addresses unasked, and a secure sandbox's principals name a single host.
 */
export function dataNodeAddress(name: DataNode, { datanodes = 1, secure }: Mode): string {
  const isOwn = datanodes > 1 && !secure && process.platform === 'linux';
  return isOwn ? `127.0.0.${DATANODES.indexOf(name) + 2}` : LOOPBACK;
}

export function dataNodeSite(name: DataNode, { host, ports, dataDir, mode }: Layout): Properties {
  const address = dataNodeAddress(name, mode);
  return {
    // Unlike the NameNode, the DataNode does not decode a URI's escapes.
    'dfs.datanode.data.dir': path.join(dataDir, name),
    'dfs.datanode.hostname': address === LOOPBACK ? host : address,
    'dfs.datanode.address': `${address}:${ports[name]}`,
    [`dfs.datanode.${mode.secure ? 'https' : 'http'}.address`]: `${address}:${ports[`${name}Http`]}`,
    'dfs.datanode.ipc.address': `${address}:${ports[`${name}Ipc`]}`,
  };
}
