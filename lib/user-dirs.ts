import { homedir } from 'node:os';
import path from 'node:path';
import { invalidSettings, messageOf } from './errors';

const APPLICATION = 'hbase-bulkload';

/** Where state that must outlive a command is kept. The directory may not exist yet. */
export function stateDir(): string {
  const home = process.env.HBASE_BULKLOAD_HOME;
  return home ? path.resolve(home) : xdgDir('XDG_STATE_HOME', '.local/state');
}

/** Where things that can be fetched or built again are kept. The directory may not exist yet. */
export function cacheDir(): string {
  return xdgDir('XDG_CACHE_HOME', '.cache');
}

/** For the `catch` of a write below `stateDir` or `cacheDir`. */
export function cannotWrite(dir: string): (cause: unknown) => never {
  const variable = dir.startsWith(path.join(stateDir(), '/'))
    ? 'HBASE_BULKLOAD_HOME'
    : 'XDG_CACHE_HOME';
  return (cause) => {
    const remedy = `Set ${variable} to a directory on a local disk that this user may write.`;
    throw invalidSettings(
      dir,
      `it cannot be created or written (${messageOf(cause)})`,
      remedy,
      cause,
    );
  };
}

function xdgDir(variable: string, belowHome: string): string {
  const base = process.env[variable];
  // The XDG specification has relative values ignored.
  const root = base && path.isAbsolute(base) ? base : path.join(homedir(), belowHome);
  return path.join(root, APPLICATION);
}
