// The only file that knows the `webhdfs` package. It overrides private methods, hence the exact pin.
import { createRequire } from 'node:module';
import { escapePath } from '../paths';
import type { Address } from './address';
import type { Reply } from './failures';

export type Query = Record<string, string | number | boolean>;
type Send = (method: string, target: string) => Promise<Reply>;

/**
 * The package's methods that we call. Each returns whatever `_sendRequest` does, which is how the
 * whole reply gets past callbacks that would drop a rename's `false` and an exception's class.
 */
interface Packaged {
  stat(path: string): Promise<Reply>;
  mkdir(path: string, mode: string, callback: null): Promise<Reply>;
  rename(path: string, destination: string): Promise<Reply>;
  unlink(path: string, recursive: boolean, callback: null): Promise<Reply>;
  chmod(path: string, mode: string): Promise<Reply>;
}

export interface WebHdfs extends Packaged {
  /** For operations that the package lacks, or ties to its own handling of file bytes. */
  operate(method: string, operation: string, path: string, parameters?: Query): Promise<Reply>;
}

type PackagedClass = new (options: Address & { path: string }) => Packaged;
type Subclass = new (address: Address, send: Send) => WebHdfs;

export const URL_PREFIX = '/webhdfs/v1';

/** The path and query of a call, without its credentials. */
export function targetOf(operation: string, path: string, extra?: Query): string {
  const query = Object.entries({ op: operation.toUpperCase(), ...extra })
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join('&');
  return `${URL_PREFIX}${escapePath(path)}?${query}`;
}

let Client: Subclass | undefined;

export function createWebHdfs(address: Address, send: Send): WebHdfs {
  Client ??= subclassOf(loadPackage());
  return new Client(address, send);
}

function subclassOf(Base: PackagedClass): Subclass {
  return class extends Base implements WebHdfs {
    constructor(
      address: Address,
      private readonly send: Send,
    ) {
      super({ ...address, path: URL_PREFIX });
    }

    operate(method: string, operation: string, path: string, extra?: Query): Promise<Reply> {
      return this._sendRequest(method, this._getOperationEndpoint(operation, path, extra));
    }

    /** The original leaves `%`, backslashes and non-ASCII letters unescaped. */
    _getOperationEndpoint(operation: string, path: string, extra?: Query): string {
      return targetOf(operation, path, extra);
    }

    /** The original has no deadline, cannot be aborted, and misjudges several statuses. */
    _sendRequest(method: string, target: string): Promise<Reply> {
      return this.send(method, target);
    }
  };
}

/**
 * Loads the package without `request`, which the subclass never reaches, which is slow to load,
 * and which has all the advisories. The module cache is left as it was, so that a host application
 * that uses either package gets the real one.
 */
function loadPackage(): PackagedClass {
  const packageFile = require.resolve('webhdfs');
  const load = createRequire(packageFile);
  const requestFile = load.resolve('request');
  const uncached = [packageFile, requestFile].filter((file) => !load.cache[file]);
  load.cache[requestFile] ??= { exports: {}, loaded: true } as NodeJS.Module;
  try {
    const { createClient } = load(packageFile) as { createClient: () => object };
    // The class itself is not exported.
    return createClient().constructor as PackagedClass;
  } finally {
    for (const file of uncached) delete load.cache[file];
  }
}
