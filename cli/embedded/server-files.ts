// The server's files. All are in the keeper's working directory, and touched only under its lock.
import { existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { isPortFree, pickPorts } from '../../lib/loopback-ports';
import { LOG_FILE } from './protocol';

export const DATABASE_FILE = 'temporal.sqlite';
export const PRESETS_FILE = 'presets.yaml';
/** Exists from before a database is created until a server has come up on it. */
const CREATING_MARKER = 'creating';
const PORTS_FILE = 'ports.json';
const MAX_LOG_BYTES = 2 ** 20;

/** Only newer servers have this flag. Older ones refuse it as an argument but ignore it here. */
const PRESETS = { env: { default: { 'ui-disable-news-fetch': 'true' } } };

const PORT_NAMES = ['grpc', 'http', 'ui'] as const;
export type ServerPorts = Record<(typeof PORT_NAMES)[number], number>;

export function prepareFiles(): { isNewDatabase: boolean } {
  if (statSync(LOG_FILE).size > MAX_LOG_BYTES) truncateSync(LOG_FILE);
  writeFileSync(PRESETS_FILE, JSON.stringify(PRESETS));
  // The server creates its tables only in a missing file, so a half-made one would never work.
  const isNewDatabase = !existsSync(DATABASE_FILE) || existsSync(CREATING_MARKER);
  if (isNewDatabase) {
    writeFileSync(CREATING_MARKER, '');
    for (const suffix of ['', '-wal', '-shm']) rmSync(DATABASE_FILE + suffix, { force: true });
  }
  return { isNewDatabase };
}

export function markDatabaseCreated(): void {
  rmSync(CREATING_MARKER, { force: true });
}

/** Keeps the last ports if it can, so that links to the UI last and clients survive a restart. */
export async function choosePorts(): Promise<ServerPorts> {
  const last = lastPorts();
  if (last && (await Promise.all(Object.values(last).map(isPortFree))).every(Boolean)) return last;
  const ports = await pickPorts(PORT_NAMES);
  writeFileSync(PORTS_FILE, JSON.stringify(ports));
  return ports;
}

function lastPorts(): ServerPorts | undefined {
  try {
    return JSON.parse(readFileSync(PORTS_FILE, 'utf8')) as ServerPorts;
  } catch {
    // Missing, or cut short by a crash.
    return undefined;
  }
}
