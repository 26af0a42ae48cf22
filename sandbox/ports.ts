import { type Daemon, daemonsOf } from './daemons';
import type { Mode } from './mode';

const PORTS_OF = {
  kdc: ['kdc'],
  zookeeper: ['zookeeper'],
  zookeeper2: ['zookeeper2', 'quorum1', 'election1', 'quorum2', 'election2'],
  zookeeper3: ['zookeeper3', 'quorum3', 'election3'],
  namenode: ['namenode', 'namenodeHttp'],
  namenode2: ['namenode2', 'namenode2Http'],
  datanode: ['datanode', 'datanodeHttp', 'datanodeIpc'],
  datanode2: ['datanode2', 'datanode2Http', 'datanode2Ipc'],
  datanode3: ['datanode3', 'datanode3Http', 'datanode3Ipc'],
  datanode4: ['datanode4', 'datanode4Http', 'datanode4Ipc'],
  datanode5: ['datanode5', 'datanode5Http', 'datanode5Ipc'],
  httpfs: ['httpfs'],
  master: ['master'],
  master2: ['master2'],
  regionserver1: ['regionserver1'],
  regionserver2: ['regionserver2'],
} as const satisfies Record<Daemon, readonly string[]>;

type PortName = (typeof PORTS_OF)[Daemon][number];

/** Only the ports of the mode's daemons are present. In a secure sandbox, HTTP means HTTPS. */
export type Ports = Readonly<Record<PortName, number>>;

export function portNamesOf(mode: Mode): PortName[] {
  if (mode.standalone) return ['zookeeper', 'master', 'regionserver1'];
  return daemonsOf(mode).flatMap((daemon) => PORTS_OF[daemon]);
}
