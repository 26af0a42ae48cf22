import { daemonsOf, type Daemon } from './daemons';
import { dataNodesOf, type DataNode } from './datanodes';
import type { Mode } from './mode';

const HA_PORTS = [
  'namenode2Http',
  'quorum1',
  'election1',
  'quorum2',
  'election2',
  'quorum3',
  'election3',
] as const;

/** A daemon's main port has the name of the daemon. */
type PortName =
  Daemon | 'namenodeHttp' | `${DataNode}${'Http' | 'Ipc'}` | (typeof HA_PORTS)[number];

/** Only the ports of the mode's daemons are present. In a secure sandbox, HTTP means HTTPS. */
export type Ports = Readonly<Record<PortName, number>>;

export function portNamesOf(mode: Mode): PortName[] {
  if (mode.standalone) return ['zookeeper', 'master', 'regionserver1'];
  const ofDataNodes = dataNodesOf(mode).flatMap((name) => [`${name}Http`, `${name}Ipc`] as const);
  return [...daemonsOf(mode), 'namenodeHttp', ...ofDataNodes, ...(mode.ha ? HA_PORTS : [])];
}
