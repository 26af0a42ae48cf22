import { accessSync, constants, existsSync } from 'node:fs';
import path from 'node:path';
import { invalidSettings } from '../errors';
import { principalOf } from './kerberos';
import { currentName, Settings, type Setting } from './settings';
import { readSiteFile, type Property } from './site-file';
import { systemUser } from './variables';

/** Where a cluster's settings come from. Without any of these, the environment says. */
export interface SettingsOptions {
  /**
   * Directories of site XML files. Where two set the same key, the later one wins.
   * @default HADOOP_CONF_DIR and HBASE_CONF_DIR
   */
  confDirs?: string[];
  /** Values that win over every file, as given by `-D key=value`. */
  overrides?: Record<string, string>;
  /**
   * Who acts where there is no Kerberos.
   * @default HADOOP_USER_NAME, else the system's user
   */
  user?: string;
}

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'hbase-site.xml'];
/** It holds passwords, so it is often closed to users who have no need of it. */
const TLS_FILE = 'ssl-client.xml';
const REMEDY = `Set HBASE_CONF_DIR and HADOOP_CONF_DIR, or pass --conf, to name the directories that hold the cluster's ${SITE_FILES.join(', ')}.`;

/** Whether any directory or override is given at all. */
export function hasSettings(options: SettingsOptions = {}): boolean {
  return directoriesOf(options).length > 0 || Object.keys(options.overrides ?? {}).length > 0;
}

export function loadSettings(options: SettingsOptions = {}): Settings {
  if (!hasSettings(options)) throw invalidSettings('cluster settings', 'none were given', REMEDY);
  const entries = readEntries(options);
  return new Settings(principalOf(new Settings('', entries)) ?? userOf(options), entries);
}

/** The keys alone, which takes no login. */
export function readEntries(options: SettingsOptions): Map<string, Setting> {
  const dirs = directoriesOf(options);
  dirs.forEach(checkDirectory);
  const files = SITE_FILES.flatMap((name) => dirs.map((dir) => path.join(dir, name)));
  const tlsFiles = dirs.map((dir) => path.join(dir, TLS_FILE)).filter(isReadable);
  const entries = merge(
    [...tlsFiles, ...files.filter(existsSync)].flatMap((file) => readSiteFile(file)),
  );
  for (const [key, value] of Object.entries(options.overrides ?? {})) {
    entries.set(currentName(key.trim()), { value, origin: '-D' });
  }
  return entries;
}

function directoriesOf({ confDirs }: SettingsOptions): string[] {
  const { HADOOP_CONF_DIR, HBASE_CONF_DIR } = process.env;
  const given = confDirs ?? [HADOOP_CONF_DIR, HBASE_CONF_DIR];
  return given.flatMap((dir) => (dir ? [path.resolve(dir)] : []));
}

function checkDirectory(dir: string): void {
  if (!existsSync(dir)) throw invalidSettings(dir, 'no such directory', REMEDY);
  if (!SITE_FILES.some((name) => existsSync(path.join(dir, name)))) {
    throw invalidSettings(dir, 'it is not a readable directory with a site file in it', REMEDY);
  }
}

function isReadable(file: string): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function merge(properties: Property[]): Map<string, Setting> {
  const entries = new Map<string, Setting>();
  const finalKeys = new Set<string>();
  for (const { name, value, final, origin } of properties) {
    const key = currentName(name);
    if (value !== undefined && !finalKeys.has(key)) entries.set(key, { value, origin });
    if (final) finalKeys.add(key);
  }
  return entries;
}

function userOf(options: SettingsOptions): string {
  const user = options.user || process.env.HADOOP_USER_NAME || systemUser();
  if (!user)
    throw invalidSettings('user', "this process's user ID has no name", 'Set HADOOP_USER_NAME.');
  return user;
}
