import { LOOPBACK } from '../../lib/loopback-ports';
import { DATABASE_FILE, PRESETS_FILE, type ServerPorts } from './server-files';

/** Halves the cost of a workflow step. A power cut may lose the last steps, but not the file. */
const PRAGMAS = ['journal_mode=WAL', 'synchronous=NORMAL'];

const DYNAMIC_CONFIG = {
  // Otherwise the server reports to its maker over the internet.
  'frontend.enableServerVersionCheck': false,
  // By default the server notes finished tasks every 30 s. It seldom lives that long, and would
  // go through every earlier command's tasks again at each start.
  'history.transferProcessorUpdateAckInterval': '500ms',
  'history.timerProcessorUpdateAckInterval': '500ms',
  'history.visibilityProcessorUpdateAckInterval': '500ms',
  // One process gains nothing from partitions, and a task could wait in one that nobody polls.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

/** Lets the longer retention take effect before the very first workflow closes. */
const NEW_DATABASE_CONFIG = { 'system.namespaceCacheRefreshInterval': '200ms' };

export function serverArguments(ports: ServerPorts, isNewDatabase: boolean): string[] {
  const config = { ...DYNAMIC_CONFIG, ...(isNewDatabase && NEW_DATABASE_CONFIG) };
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${ports.grpc}`,
    `--http-port=${ports.http}`,
    `--ui-port=${ports.ui}`,
    `--db-filename=${DATABASE_FILE}`,
    '--env=default',
    `--env-file=${PRESETS_FILE}`,
    ...PRAGMAS.map((pragma) => `--sqlite-pragma=${pragma}`),
    ...Object.entries(config).map(
      ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
    ),
  ];
}
