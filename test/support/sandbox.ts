import { afterAll, beforeAll, inject } from 'vitest';
import { type Mode } from '../../sandbox';
import { Sandbox } from './sandbox-controls';
import { type Servers, startServers } from './servers';

const START_TIMEOUT_MS = 600_000;

let own: Servers | undefined;

/** Gives the calling test file servers of its own, in place of the shared ones. Call it first. */
export function useOwnServers(name: string, mode: Mode | (() => Promise<Mode>)): void {
  beforeAll(async () => {
    own = await startServers(typeof mode === 'function' ? await mode() : mode, name);
    // The Kerberos library reads its settings from nowhere else.
    if (own.sandbox.mode.secure) process.env.KRB5_CONFIG = own.sandbox.env.KRB5_CONFIG;
  }, START_TIMEOUT_MS);
  afterAll(() => own?.stop());
}

/** The cluster that all cluster tests share. A test that harms a daemon must bring it back. */
export async function sandbox(): Promise<Sandbox> {
  const dir = own?.sandbox.dir ?? inject('sandboxDir');
  const opened = dir && (await Sandbox.open(dir));
  if (!opened) throw new Error('No sandbox: only *.cluster.test.ts files have one.');
  return opened;
}

/** The Temporal server that all cluster tests share. Its namespace is `default`. */
export function temporalAddress(): string {
  const address = own?.temporalAddress ?? inject('temporalAddress');
  if (!address) throw new Error('No Temporal server: only *.cluster.test.ts files have one.');
  return address;
}

/** The settings with which `user` acts on a sandbox; on a secure one, from its keytab. */
export function settingsOf(cluster: Sandbox, user = cluster.user, overrides = {}) {
  const { principal, keytab } = cluster.loginOf(user);
  const login = { 'hbase.client.keytab.principal': principal, 'hbase.client.keytab.file': keytab };
  return {
    confDirs: [cluster.confDir],
    user,
    overrides: { ...(cluster.mode.secure && login), ...overrides },
  };
}
