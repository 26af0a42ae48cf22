// The realm of a secure sandbox, kept by MIT's KDC.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LOOPBACK } from '../lib/loopback-ports';
import { SECURE_HOST, USERS, type Layout } from './layout';
import { requireTool } from './tools';

export const REALM = 'SANDBOX.TEST';
const SERVICES: string[] = [USERS.hdfs, USERS.hbase, 'HTTP'];

export function principalOf(user: string): string {
  return `${user}${SERVICES.includes(user) ? `/${SECURE_HOST}` : ''}@${REALM}`;
}

export function keytabOf({ confDir }: Layout, user: string): string {
  return path.join(confDir, `${user}.keytab`);
}

/** The variables that point MIT's programs and libraries at the realm. */
export function realmEnv({ confDir }: Layout): Record<'KRB5_CONFIG' | 'KRB5_KDC_PROFILE', string> {
  return {
    KRB5_CONFIG: path.join(confDir, 'krb5.conf'),
    KRB5_KDC_PROFILE: path.join(confDir, 'kdc.conf'),
  };
}

export async function createRealm(layout: Layout): Promise<void> {
  const env = realmEnv(layout);
  const address = `${LOOPBACK}:${layout.ports.kdc}`;
  await writeFile(
    env.KRB5_CONFIG,
    `[libdefaults]
default_realm = ${REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
[realms]
${REALM} = {
  kdc = ${address}
}
`,
  );
  await writeFile(
    env.KRB5_KDC_PROFILE,
    `[kdcdefaults]
kdc_listen = ${address}
kdc_tcp_listen = ${address}
[realms]
${REALM} = {
  database_name = ${JSON.stringify(path.join(layout.dataDir, 'kdc'))}
  key_stash_file = ${JSON.stringify(path.join(layout.dataDir, 'kdc.stash'))}
}
[logging]
kdc = STDERR
`,
  );
  await requireTool('kdb5_util', ['create', '-s', '-P', layout.id], env);
  for (const user of [...Object.values(USERS), 'HTTP']) {
    await kadmin(layout, 'addprinc', '-randkey', principalOf(user));
    await kadmin(layout, 'ktadd', '-k', keytabOf(layout, user), principalOf(user));
  }
}

export function kadmin(layout: Layout, ...command: string[]): Promise<void> {
  return requireTool('kadmin.local', command, realmEnv(layout));
}
