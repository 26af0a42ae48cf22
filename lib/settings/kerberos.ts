import { hostname } from 'node:os';
import path from 'node:path';
import { BulkLoadError, invalidSettings } from '../errors';
import { cachedPrincipal, Credentials } from '../kerberos';
import type { Settings } from './settings';

const KEYTAB_KEY = 'hbase.client.keytab.file';
const PRINCIPAL_KEY = 'hbase.client.keytab.principal';

type System = 'hadoop' | 'hbase';

function usesKerberos(settings: Settings, system: System): boolean {
  const key = `${system}.security.authentication`;
  const method = settings.get(key)?.toLowerCase() ?? 'simple';
  if (method !== 'simple' && method !== 'kerberos')
    throw settings.invalid(key, 'simple or kerberos');
  return method === 'kerberos';
}

function isSecure(settings: Settings): boolean {
  return usesKerberos(settings, 'hadoop') || usesKerberos(settings, 'hbase');
}

/** Who acts on a cluster that uses Kerberos. A later kinit as someone else does not change it. */
export function principalOf(settings: Settings): string | undefined {
  if (!isSecure(settings)) return undefined;
  const principal = settings.get(PRINCIPAL_KEY)?.replace('/_HOST', `/${hostname().toLowerCase()}`);
  if (principal || !settings.get(KEYTAB_KEY)) return principal ?? cachedPrincipal();
  const remedy = `Set ${PRINCIPAL_KEY} to one that klist -k shows.`;
  throw invalidSettings(settings.describe(KEYTAB_KEY), 'no principal is named with it', remedy);
}

/** `undefined` if that system uses simple authentication. */
export function credentialsFor(settings: Settings, system: System): Credentials | undefined {
  if (!usesKerberos(settings, system)) return undefined;
  const keytab = settings.get(KEYTAB_KEY);
  return Credentials.of(settings.user, keytab && path.resolve(keytab));
}

/** The name to give a server that uses simple authentication. */
export function simpleUser(settings: Settings): string {
  return isSecure(settings) ? settings.user.replace(/[/@].*/s, '') : settings.user;
}

export function fallbackRefused(server: string, key: string): BulkLoadError {
  return new BulkLoadError('Unauthenticated', {
    subject: server,
    reason: 'it does not use Kerberos, although the settings say so',
    remedy: `Check the site files. To use it all the same, set ${key}=true.`,
  });
}
